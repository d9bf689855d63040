import { setImmediate as nextTurn } from 'node:timers/promises';

const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

/** Runs the steps. On a signal it lets them clean up, and then ends the process by that signal. */
export async function runInterruptibly(steps: Generator<void>): Promise<void> {
  const stopListening = (): void => {
    for (const signal of SIGNALS) process.off(signal, interrupt);
  };
  function interrupt(signal: NodeJS.Signals): void {
    steps.return(undefined);
    stopListening();
    process.kill(process.pid, signal);
  }
  for (const signal of SIGNALS) process.on(signal, interrupt);
  try {
    // Node hears of a signal only when the event loop turns.
    while (!steps.next().done) await nextTurn();
  } finally {
    stopListening();
  }
}
