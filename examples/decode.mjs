// Decodes a video in named workers, one frame scope for each decode call, and prints the hash of
// its pixels. AV1 goes to dav1d.
//   node examples/decode.mjs FILE [--workers 2] [--threads 1] [--await] [--wasm]
// --workers 0 decodes on the main thread, --threads 0 lets the codec choose, --await uses the
// asynchronous calls, and --wasm uses dav1d's WebAssembly build.
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { parseArgs } from 'node:util';
import { isMainThread, parentPort, Worker, workerData } from 'node:worker_threads';
import { domain, nameNewThreads, nameThread } from 'framescope';
import { Decoder, openVideo, packetsOf } from './av.mjs';

const decode = domain('media').frames('decode', { fields: ['bytes'], color: 'green' });

/** @typedef {{ file: string, threads: string, await?: boolean, wasm?: boolean }} Job */
/** @typedef {{ toBuffer(): Uint8Array, free(): void }} Picture */

/** @returns {Promise<{ decodeAllSync(packet: import('node-av').Packet | null): Picture[], restart(): Promise<void>, close(): void }>} */
async function openWasmDecoder() {
  // The package holds an ES module that is not marked as one.
  const inPackage = (/** @type {string} */ name) =>
    readFileSync(new URL(`node_modules/dav1d.js/${name}`, import.meta.url));
  const { create } = await import(`data:text/javascript;base64,${inPackage('dav1d.js').toString('base64')}`);
  const wasmData = inPackage('dav1d.wasm');
  let dav1d;
  return {
    // This build has 64 MiB and leaks every picture, so it starts afresh at each key frame.
    async restart() {
      dav1d = await create({ wasmData });
    },
    decodeAllSync(packet) {
      if (!packet) return [];
      const pixels = dav1d.unsafeDecodeFrameAsYUV(packet.data);
      return [{ toBuffer: () => pixels, free: () => dav1d.unsafeCleanup() }];
    },
    close() {},
  };
}

/**
 * @param {Job} job
 * @returns {Promise<string>}
 */
async function decodeFile(job) {
  const video = openVideo(job.file);
  const decoder = job.wasm
    ? await openWasmDecoder()
    : nameNewThreads('codec', () => Decoder.createSync(video.stream, { threadCount: Number(job.threads) }));
  const hash = createHash('sha256');
  const consume = (/** @type {Picture[]} */ pictures) => {
    for (const picture of pictures) {
      hash.update(picture.toBuffer());
      picture.free();
    }
  };

  let frame = 0;
  for (const packet of packetsOf(video)) {
    if (job.wasm && packet.isKeyframe) await decoder.restart();
    const work = () => {
      decode.set('bytes', packet.size);
      return job.await ? decoder.decodeAll(packet) : decoder.decodeAllSync(packet);
    };
    consume(job.await ? await decode.runAsync(frame++, work) : decode.run(frame++, work));
    packet.free();
  }
  consume(decoder.decodeAllSync(null));
  decoder.close();
  video.input.closeSync();
  return `${frame} packets, pixels ${hash.digest('hex')}`;
}

if (isMainThread) {
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: {
      workers: { type: 'string', default: '2' },
      threads: { type: 'string', default: '1' },
      await: { type: 'boolean' },
      wasm: { type: 'boolean' },
    },
  });
  const job = { ...values, file: positionals[0] };
  const inWorkers = Array.from({ length: Number(values.workers) }, async (_, index) => {
    const [result] = await once(new Worker(new URL(import.meta.url), { workerData: { job, index } }), 'message');
    return result;
  });
  try {
    for (const result of await Promise.all(inWorkers.length > 0 ? inWorkers : [decodeFile(job)])) console.log(result);
  } catch (error) {
    console.error(error.message);
    process.exitCode = 1;
  }
} else {
  nameThread('decode', { index: workerData.index });
  parentPort.postMessage(await decodeFile(workerData.job));
}
