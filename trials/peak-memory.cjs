// Preloaded into a program that runs without framescope. Prints its peak memory as one more of its figures.
if (require('node:worker_threads').isMainThread)
  process.on('exit', () => console.log(`memory: ${process.resourceUsage().maxRSS >> 10} MB`));
