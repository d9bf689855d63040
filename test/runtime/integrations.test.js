// The real libraries, in programs that are not changed for us.
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect } from 'vitest';
import { querySqlite, underNsys } from '../support/nsys.js';
import { codesOf, scopeNamed, test } from '../support/project.js';
import { nodeOf, root } from '../support/tools.js';
import {
  callCounts,
  h264Clip,
  linkLibraries,
  LOADERS,
  rowsOf,
  unchanged,
  underRun,
  underRunAlike,
} from '../support/unchanged.js';

const keysAndSizes = (rows) => rows.map(({ frame, bytes, key }) => [frame, bytes, key]);
const threadNames = ({ threads }) => threads.map(({ name }) => name);

describe('sharp', () => {
  const PROGRAM = `
    const sharp = await load('sharp');
    const storage = new (process.getBuiltinModule('async_hooks').AsyncLocalStorage)();
    const pixels = Buffer.from(Array.from({ length: 3 * 300 * 200 }, (_, index) => (index * index) % 251));
    const png = await sharp(pixels, { raw: { width: 300, height: 200, channels: 3 } }).png().toBuffer();
    fs.writeFileSync('in.png', png);
    await sharp('in.png').resize(150).toFile('out.png');
    hash.update(fs.readFileSync('out.png'));
    const context = await storage.run('mine', () => sharp(png).resize(30).toBuffer().then(() => storage.getStore()));
    for await (const chunk of fs.createReadStream('in.png').pipe(sharp().resize(60).jpeg())) hash.update(chunk);
    const failure = await sharp(Buffer.from('no image')).toBuffer().catch(({ message }) => message);
    print({ size: png.length, context, failure, hash: hash.digest('hex') });`;

  test.for(LOADERS)('by %s, each output is a frame with its sizes', async (loader, { project }) => {
    linkLibraries(project, 'sharp');
    const { facts, rows, report } = await underRunAlike(project, unchanged(project, PROGRAM, loader));
    expect((await rows()).map(({ scope, frame, bytes, pixels }) => [scope, frame, bytes, pixels])).toEqual([
      ['sharp:pipeline', 0, 180_000, 60_000],
      ['sharp:pipeline', 1, facts.size, 15_000],
      ['sharp:pipeline', 2, facts.size, 600],
      ['sharp:pipeline', 3, facts.size, 2400],
      ['sharp:pipeline', 4, 8, null],
    ]);
    expect(facts.context).toBe('mine');
    expect(threadNames(report)).toContain('libuv-worker');
  });

  test('each output says what it did, and so do metadata() and stats()', async ({ project }) => {
    linkLibraries(project, 'sharp');
    const program = `
      const sharp = await load('sharp');
      await sharp({ create: { width: 64, height: 32, channels: 3, background: 'teal' } }).webp({ effort: 2, lossless: true }).toFile('named.jpg');
      const image = sharp('named.jpg');
      const [avif] = await Promise.all([image.avif({ effort: 1 }).toBuffer(), image.resize(16).jpeg({ mozjpeg: true }).toBuffer()]);
      await sharp(avif).toBuffer();
      print([(await sharp(avif).metadata()).width, (await sharp('named.jpg').stats()).isOpaque]);`;
    const { report } = await underRunAlike(project, unchanged(project, program));
    const labelsOf = (name) =>
      scopeNamed(report, `sharp:${name}`)
        .slowest.sort((a, b) => a.frame - b.frame)
        .map(({ labels }) => labels);
    expect(labelsOf('pipeline')).toEqual([
      { to: 'webp', size: '64x32', settings: 'effort=2 lossless' },
      { file: 'named.jpg', from: 'webp', to: 'avif', size: '64x32', settings: 'effort=1' },
      { file: 'named.jpg', from: 'webp', to: 'jpeg', size: '16x8', settings: 'mozjpeg' },
      { from: 'avif', to: 'avif', size: '64x32', settings: 'effort=4' },
    ]);
    expect([labelsOf('metadata'), labelsOf('stats')]).toEqual([
      [{ from: 'avif', size: '64x32' }],
      [{ file: 'named.jpg', from: 'webp' }],
    ]);
  });

  test("the pool is not started before the program does, and the program's own names win", async ({ project }) => {
    const program = `
      const threads = () => fs.readdirSync('/proc/self/task').length;
      await delay(400);
      const before = threads();
      process.env.UV_THREADPOOL_SIZE = '7';
      await fs.promises.stat('.');
      print(threads() - before);
      await require('framescope').nameThreadPool('mine');
      await require('${join(root, 'examples/node_modules/sharp')}')({ create: { width: 8, height: 8, channels: 3, background: 'red' } }).raw().toBuffer();`;
    const { facts, report } = await underRunAlike(project, unchanged(project, program, 'require'));
    expect(facts).toBe(7);
    expect(threadNames(report).filter((name) => /^mine\d$/.test(name))).toHaveLength(7);
  });
});

describe('node-av', () => {
  const API = `
    const { Decoder, Demuxer, Encoder, FilterAPI, Muxer, Log } = await load('node-av');
    Log.setLevel(16);`;
  const transcode = (clip, filters = 'scale=160:90', eachFrame = '') => `${API}
    const input = await Demuxer.open('${clip}');
    const [decoder, filter] = [await Decoder.create(input.video(), { threadCount: 2 }), FilterAPI.create('${filters}')];
    const encoder = await Encoder.create('libx264', { threadCount: 1, options: { preset: 'ultrafast' } });
    const output = await Muxer.open('out.mp4');
    const track = output.addStream(encoder);
    async function* each(frames) { for await (const frame of frames) { ${eachFrame}; yield frame; } }
    for await (const packet of encoder.packets(filter.frames(each(decoder.frames(input.packets(input.video().index))))))
      await output.writePacket(packet, track);
    await output.close();
    await input.close();
    print(hash.update(fs.readFileSync('out.mp4')).digest('hex'));`;
  const decode = (clip, threadCount, eachFrame = '') => `${API}
    const input = Demuxer.openSync('${clip}');
    const decoder = Decoder.createSync(input.video(), { threadCount: ${threadCount} });
    for (const frame of decoder.framesSync(input.packetsSync(input.video().index))) if (frame) { ${eachFrame}; frame.free(); }
    print(hash.digest('hex'));`;
  const probe = (file) =>
    JSON.parse(
      execFileSync('ffprobe', ['-v', 'error', '-select_streams', 'v', '-show_packets', '-of', 'json', file]),
    ).packets.map(({ pts, size, flags }, index) => [pts ?? index, Number(size), Number(flags.startsWith('K'))]);

  test.for(LOADERS)(
    'by %s, a transcode has the packets that ffprobe lists, and a journey',
    async (loader, { project, skip }) => {
      const clip = h264Clip(skip, 'clip.mp4');
      linkLibraries(project, 'node-av');
      const { report, rows } = await underRunAlike(project, unchanged(project, transcode(clip), loader));
      const all = await rows();
      expect(keysAndSizes(rowsOf(all, 'node-av:decode'))).toEqual(probe(clip));
      expect(keysAndSizes(rowsOf(all, 'node-av:demux'))).toEqual(expect.arrayContaining(probe(clip)));
      expect(callCounts(report)).toMatchObject({ 'node-av:filter': 30, 'node-av:encode': 30, 'node-av:mux': 30 });
      expect(report.journeys).toMatchObject([{ name: 'node-av:transcode', frames: 30, incomplete: 0 }]);
      expect(threadNames(report)).toEqual(expect.arrayContaining(['h264-dec0', 'h264-dec1']));
      expect(codesOf(report)).toEqual([]);
    },
  );

  test('each call has its timecode and type, and a journey survives rescaled timestamps', async ({ project, skip }) => {
    linkLibraries(project, 'node-av');
    const program = `${API}
      const input = await Demuxer.open('${h264Clip(skip, 'clip.mp4')}');
      const decoder = await Decoder.create(input.video());
      const encoder = await Encoder.create('libx264', { decoder, options: { preset: 'veryfast' } });
      for await (const packet of encoder.packets(decoder.frames(input.packets(input.video().index)))) packet?.free();
      await input.close();`;
    const { report, rows } = await underRun(project, unchanged(project, program));
    const [decodes, encodes] = await rows().then((all) =>
      ['decode', 'encode'].map((name) => rowsOf(all, `node-av:${name}`)),
    );
    const timecodes = Array.from({ length: 30 }, (_, index) => `00:0${(index / 30).toFixed(3)}`);
    expect(decodes.map((row) => row['label:time']).sort()).toEqual(timecodes);
    expect(decodes.filter((row) => row['label:type'] === 'key').map((row) => row['label:time'])).toEqual(
      [0, 12, 24].map((index) => timecodes[index]),
    );
    expect(encodes.map((row) => row['label:input'] ?? row['label:time'])).toEqual(timecodes);
    expect(encodes.find((row) => row['label:type'])).toMatchObject({
      'label:time': '00:00.000',
      'label:type': 'key',
      'label:codec': 'libx264',
    });
    expect(encodes[1].frame).not.toBe(decodes.find((row) => row['label:time'] === timecodes[1]).frame);
    expect(report.journeys).toMatchObject([{ name: 'node-av:transcode', frames: 30 }]);
    expect(scopeNamed(report, 'node-av:encode').isDelayed).toBe(true);
  });

  test('streams at once have a scope each, and one that follows takes a free one', async ({ project, skip }) => {
    linkLibraries(project, 'node-av');
    const program = `${API}
      for (const atOnce of [2, 1, 10]) {
        const input = Demuxer.openSync('${h264Clip(skip, 'clip.mp4')}');
        const decoders = Array.from({ length: atOnce }, () => Decoder.createSync(input.video(), { threadCount: 1 }));
        for (const packet of input.packetsSync(input.video().index)) if (packet) for (const each of decoders) each.decodeAllSync(packet);
        for (const each of decoders) each.close();
        input.closeSync();
      }`;
    const { report } = await underRun(project, unchanged(project, program), '--budget', 'decode=1000');
    expect(callCounts(report)).toMatchObject({
      'node-av:decode': 90,
      'node-av:decode#2': 60,
      'node-av:decode#8': 30,
      'node-av:decode#rest': 60,
    });
    expect(scopeNamed(report, 'node-av:decode#2').late.budgetNs).toBe(1e9);
  });

  test('where a filter changes the timestamps, there is no journey and no complaint', async ({ project, skip }) => {
    linkLibraries(project, 'node-av');
    const { report } = await underRun(
      project,
      unchanged(project, transcode(h264Clip(skip, 'clip.mp4'), 'setpts=2*PTS')),
    );
    expect([report.journeys, codesOf(report)]).toEqual([[], []]);
  });

  test("without timestamps the key is the index, and a generator's consumer is no part of a decode", async ({
    project,
    skip,
  }) => {
    const clip = h264Clip(skip, 'clip.h264');
    linkLibraries(project, 'node-av');
    const { report, rows } = await underRunAlike(
      project,
      unchanged(project, decode(clip, 1, 'hash.update(frame.toBuffer()); spin(20)')),
    );
    expect(keysAndSizes(rowsOf(await rows(), 'node-av:decode'))).toEqual(probe(clip));
    expect(scopeNamed(report, 'node-av:decode').metrics.elapsed.p50).toBeLessThan(10e6);
    // The frames that B-frames held back come out in the flush.
    expect(scopeNamed(report, 'node-av:drain').calls).toBeGreaterThanOrEqual(2);
  });

  test('sends that are received elsewhere, audio beside video, and wrong arguments', async ({ project, skip }) => {
    linkLibraries(project, 'node-av');
    const program = `${API}
      const { CodecContext } = await load('node-av');
      const input = Demuxer.openSync('${h264Clip(skip, 'clip.mp4')}');
      const decoders = input.streams.map((stream) => Decoder.createSync(stream, { threadCount: 1 }));
      const counts = [0, 0];
      for (const packet of input.packetsSync()) {
        if (!packet) continue;
        const decoder = decoders[packet.streamIndex];
        if (counts[packet.streamIndex]++ % 2) await decoder.decode(packet);
        else decoder.decodeSync(packet);
        await delay(8);
        while (decoder.receiveSync());
      }
      const native = new CodecContext().getNative();
      let failure;
      try { native.sendPacketSync('no packet'); } catch ({ message }) { failure = message; }
      print({ counts, failure, isInstance: native instanceof native.constructor, name: native.constructor.name });`;
    const { facts, report } = await underRunAlike(project, unchanged(project, program));
    expect(callCounts(report)).toMatchObject({
      'node-av:decode': facts.counts[0],
      'node-av:decode-audio': facts.counts[1],
    });
    expect(scopeNamed(report, 'node-av:decode#2').failed).toBe(1);
    expect(scopeNamed(report, 'node-av:decode-audio').metrics.elapsed.p50).toBeLessThan(5e6);
    expect(codesOf(report)).not.toContain('unfinished');
  });

  test('the real nsys shows the frames and the threads of an unchanged program', async ({ project, skip }) => {
    const clip = h264Clip(skip, 'clip.mp4');
    linkLibraries(project, 'node-av');
    const [node, file] = unchanged(project, transcode(clip));
    await underNsys(project, skip, ['--export=sqlite', node, '--import', join(root, 'dist/auto.js'), file]);
    const query = (text) => querySqlite(project, 'out.sqlite', text);
    const decodes = await query(
      `select int64Value from NVTX_EVENTS e join StringIds s on s.id = e.textId where s.value = 'decode' and end is not null order by start`,
    );
    expect(decodes.flat()).toEqual(probe(clip).map(([pts]) => pts));
    const names = await query('select text from NVTX_EVENTS where eventType = 39');
    expect(names.flat()).toEqual(expect.arrayContaining(['main', 'libuv-worker', 'h264-dec0', 'h264-dec1']));
  });
});

describe('WebCodecs', () => {
  const PROGRAM = `
    const { VideoEncoder, VideoDecoder, VideoFrame, AudioEncoder, AudioData } = await load('@napi-rs/webcodecs');
    const [chunks, seen] = [[], []];
    const error = (failure) => { throw failure; };
    class Mine extends VideoEncoder {}
    const encoder = new Mine({ output: (chunk) => chunks.push(chunk), error });
    encoder.configure({ codec: 'vp8', width: 160, height: 90, bitrate: 200_000 });
    for (let index = 0; index < 20; index++) {
      const pixels = new Uint8Array(160 * 90 * 1.5).map((_, at) => at * index);
      const frame = new VideoFrame(pixels, { format: 'I420', codedWidth: 160, codedHeight: 90, timestamp: 40_000 * index });
      encoder.encode(frame, { keyFrame: index % 10 === 0 });
      frame.close();
    }
    await encoder.flush();
    const decoder = new VideoDecoder({ output: (frame) => (seen.push(frame.timestamp), frame.close()), error });
    let failure;
    try { decoder.decode(chunks[0]); } catch ({ name, message }) { failure = [name, message]; }
    decoder.configure({ codec: 'vp8' });
    for (const chunk of chunks) decoder.decode(chunk);
    await decoder.flush();
    const audio = new AudioEncoder({ output: ({ byteLength }) => hash.update(String(byteLength)), error });
    audio.configure({ codec: 'opus', sampleRate: 48000, numberOfChannels: 1 });
    for (let index = 0; index < 10; index++)
      audio.encode(new AudioData({ format: 'f32', sampleRate: 48000, numberOfFrames: 1200, numberOfChannels: 1, timestamp: 25_000 * index, data: new Float32Array(1200) }));
    await audio.flush();
    await delay(50);
    for (const each of [encoder, decoder, audio]) each.close();
    for (const chunk of chunks) { const bytes = new Uint8Array(chunk.byteLength); chunk.copyTo(bytes); hash.update(bytes); }
    const kinds = [encoder instanceof Mine, encoder instanceof VideoEncoder, decoder.constructor === VideoDecoder, VideoDecoder.name];
    const supported = (await VideoDecoder.isConfigSupported({ codec: 'vp8' })).supported;
    print({ chunks: chunks.map((chunk) => [chunk.timestamp, chunk.byteLength, Number(chunk.type === 'key')]), seen, failure, kinds, supported, hash: hash.digest('hex') });`;

  test.for(LOADERS)('by %s, a call lasts until the output with its timestamp', async (loader, { project }) => {
    linkLibraries(project, '@napi-rs/webcodecs');
    const { facts, rows, report } = await underRunAlike(project, unchanged(project, PROGRAM, loader));
    const all = await rows();
    expect(facts.chunks).toHaveLength(20);
    for (const scope of ['webcodecs:encode', 'webcodecs:decode'])
      expect(keysAndSizes(rowsOf(all, scope))).toEqual(facts.chunks);
    expect(callCounts(report)['webcodecs:encode-audio']).toBe(10);
    expect(threadNames(report)).toContain('video-enc0');
    // The decoder came after the encoder, so these are no journey from decode to encode.
    expect([report.journeys, codesOf(report)]).toEqual([[], []]);
    expect(rowsOf(all, 'webcodecs:encode')[10]).toMatchObject({
      'label:time': '00:00.400',
      'label:type': 'key',
      'label:codec': 'vp8',
    });
  });

  test('a gap in the timestamps of sound is no latency', async ({ project }) => {
    linkLibraries(project, '@napi-rs/webcodecs');
    const program = `
      const { AudioEncoder, AudioData } = await load('@napi-rs/webcodecs');
      const format = { sampleRate: 48000, numberOfChannels: 1 };
      const encoder = new AudioEncoder({ output() {}, error: console.error });
      encoder.configure({ codec: 'opus', ...format });
      for (let index = 0; index < 60; index++) {
        const timestamp = 20_000 * index + (index >= 5 ? 60e6 : 0);
        encoder.encode(new AudioData({ ...format, format: 'f32', numberOfFrames: 960, timestamp, data: new Float32Array(960) }));
        await delay(20);
      }
      await encoder.flush();
      await delay(50);`;
    const { report } = await underRun(project, unchanged(project, program));
    expect(report.scopes[0].calls).toBe(60);
    expect(report.scopes[0].metrics.elapsed.p50).toBeLessThan(200e6);
  });
});

describe('the preload', () => {
  const THUMBNAIL = `await sharp({ create: { width: 8, height: 8, channels: 3, background: 'red' } }).png().toBuffer();`;

  test('an addon that does not look as expected is left alone, with one warning', async ({ project }) => {
    // Any addon will do under this name.
    project.write('sharp-linux-x64.node', readFileSync(join(root, 'build/Release/framescope.node')));
    const program = `
      print(typeof require('./sharp-linux-x64.node').pipeline);
      if (!process.argv[2]) process.getBuiltinModule('child_process').execFileSync(process.execPath, [__filename, 'child']);`;
    const command = unchanged(project, program, 'require');
    const { report } = await underRunAlike(project, command);
    expect(report.warnings.filter(({ code }) => code === 'left-alone')).toMatchObject([
      { message: expect.stringMatching(/sharp is not recorded.*has no pipeline/) },
    ]);
    const { stderr } = await project.succeed([command[0], '--require', 'framescope/auto', command[1]]);
    expect(stderr.match(/\[left-alone\]/g)).toHaveLength(1);
  });

  test.for([20, 22, 24, 26])(
    'on Node %i, workers, children and calls wrapped by hand land in one recording',
    async (version, { project, skip }) => {
      project.node = nodeOf(skip, version);
      linkLibraries(project, 'sharp');
      // It has a copy of its own, and asks for the preload itself too.
      project.write('node_modules/framescope', '');
      project.copyLibrary();
      const program = `
      await import('framescope/auto');
      const [sharp, { domain }, { Worker, isMainThread }] = [await load('sharp'), await import('framescope'), await load('node:worker_threads')];
      await domain('mine').frames('request').runAsync(async () => { ${THUMBNAIL} });
      if (isMainThread && !process.argv[2]) {
        await once(new Worker(new URL(import.meta.url)), 'exit');
        await once((await load('node:child_process')).fork('app.mjs', ['child']), 'exit');
        print('done');
      }`;
      const { report } = await underRunAlike(project, unchanged(project, program));
      expect(callCounts(report)).toEqual({ 'mine:request': 3, 'sharp:pipeline': 3 });
      expect([report.processes.length, report.children.length, report.scopes[0].runs]).toEqual([2, 1, 1]);
      expect(threadNames(report)).toContain('worker1');
    },
  );

  test("it serves the program's own capture, and does nothing without one", async ({ project }) => {
    const program = project.program(
      `const { default: sharp } = await import('${join(root, 'examples/node_modules/sharp/dist/index.mjs')}');
      ${THUMBNAIL}
      startCapture({ outputPath: '.', fileName: 'own' });
      ${THUMBNAIL}`,
      '--import',
      'framescope/auto',
    );
    expect((await project.succeed(program)).stderr).toBe('');
    expect(callCounts(await project.report('own.fscope'))).toEqual({ 'sharp:pipeline': 1 });
  });
});
