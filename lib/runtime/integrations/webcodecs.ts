// WebCodecs' `decode` and `encode` only enqueue. A call lasts until the `output` that has its timestamp.
import { getOrAdd } from '../../base/collections.js';
import { attempt } from '../../base/errors.js';
import { toTimecode } from '../../protocol/timecodes.js';
import { after } from '../addon/clock.js';
import {
  announced,
  type Class,
  intercept,
  interceptConstruction,
  observeMethod,
  valueAt,
} from '../instrument/intercept.js';
import type { GivenLabels } from '../instrument/labels.js';
import type { Trace } from '../instrument/trace.js';
import { AliveCount } from './alive.js';
import type { Integration } from './integration.js';
import { isHeard, noteOnce } from './recording.js';
import { type Stream, StreamScopes } from './streams.js';
import { labelCodecThreads } from './threads.js';

/** A chunk, a picture or audio data. Only a chunk has the last two. Times are microseconds. */
interface Item {
  timestamp: number;
  duration?: number | null;
  byteLength?: number;
  type?: string;
}

interface Config {
  codec: string;
  width?: number;
  height?: number;
  codedWidth?: number;
  codedHeight?: number;
}

const CLASSES = {
  VideoDecoder: 'decode',
  AudioDecoder: 'decode',
  VideoEncoder: 'encode',
  AudioEncoder: 'encode',
} as const;
// The most spans that a thread can have open.
const MOST_WAITING = 65_536;
// The times of audio are rounded to samples.
const LEEWAY_US = 500;
const OUTPUT_GRACE_MS = 25;

const library = { domain: 'webcodecs', hasVideo: false };
const SCOPES = {
  decode: new StreamScopes(library, 'decode', ['bytes', 'key'], ['bytes']),
  encode: new StreamScopes(library, 'encode', ['bytes', 'key']),
};

/** Places sound one piece after the other. An encoder may go on counting where its input's timestamps skip. */
class Gapless {
  #next: number | undefined;

  placeOf({ timestamp, duration }: Item): number {
    const place = this.#next ?? timestamp;
    this.#next = duration ? place + duration : undefined;
    return place;
  }
}

/** One codec's calls that wait for their outputs. */
class Waiting {
  stream: Stream | undefined;
  labels: GivenLabels = {};
  wasFlushed = false;
  #hasFailed = false;
  /** By timestamp, or in an audio encoder by their gapless places. */
  readonly #spans = new Map<number, Trace[]>();
  #gapless: { inputs: Gapless; outputs: Gapless } | undefined;

  constructor(
    readonly work: keyof typeof SCOPES,
    readonly isAudio: boolean,
  ) {}

  configure({ codec, codedWidth, codedHeight, width = codedWidth, height = codedHeight }: Config): void {
    this.labels = { codec, size: width && height ? `${width}x${height}` : undefined };
    // A video call may change its resolution now and then, and is still one stream.
    this.stream ??= SCOPES[this.work].open(this.isAudio, Object.values(this.labels).join());
  }

  describe(span: Trace, { byteLength, type }: Item): void {
    if (byteLength === undefined) return;
    span.set('bytes', byteLength);
    span.set('key', Number(type === 'key'));
    if (!this.isAudio) span.describe({ type });
  }

  add(input: Item, span: Trace): void {
    if (this.isAudio && this.work === 'encode' && (!this.#gapless || (this.wasFlushed && this.#spans.size === 0)))
      this.#gapless = { inputs: new Gapless(), outputs: new Gapless() };
    this.wasFlushed = false;
    getOrAdd(this.#spans, this.#gapless?.inputs.placeOf(input) ?? input.timestamp, () => []).push(span);
    if (this.#spans.size > MOST_WAITING) this.#spans.delete(this.#spans.keys().next().value as number);
  }

  answer(output: Item): void {
    const [timestamp, duration] = [this.#gapless?.outputs.placeOf(output) ?? output.timestamp, output.duration];
    const span = this.#take(timestamp);
    if (span) this.describe(span, output);
    span?.finish();
    if (!this.isAudio) return;
    // An audio codec cuts its input into pieces of its own length, so an output answers all the calls that it reaches.
    for (const [begun, spans] of this.#spans) {
      if (begun + LEEWAY_US >= timestamp + (duration ?? 0)) break;
      this.#spans.delete(begun);
      for (const each of spans) each.finish();
    }
  }

  #take(timestamp: number): Trace | undefined {
    const alike = this.#spans.get(timestamp);
    if (alike?.length === 1) this.#spans.delete(timestamp);
    return alike?.shift();
  }

  /** An error closes the codec. It may overtake outputs that are on their way, so the rest fail only once none has come for a while. */
  readonly fail = (): void => {
    const waiting = this.#spans.size;
    const failRest = (): void => {
      if (this.#spans.size < waiting) {
        this.fail();
        return;
      }
      for (const span of [...this.#spans.values()].flat()) span.finish(true);
      this.#spans.clear();
    };
    this.#hasFailed = true;
    after(OUTPUT_GRACE_MS, failRest, { keepsAlive: true });
  };

  /** After a reset or a close, no output comes. */
  giveUp(): void {
    const name = this.stream?.scope()?.fullName;
    this.stream?.close();
    this.stream = this.#gapless = undefined;
    if (this.#hasFailed) return;
    if (name && this.wasFlushed && this.#spans.size > 0) {
      const message = `${name}: some calls got no output with their timestamp, and the figures leave them out. The codec may have dropped those frames.`;
      noteOnce({ type: 'warning', code: 'no-output', message });
    }
    for (const span of [...this.#spans.values()].flat()) span.discard();
    this.#spans.clear();
  }
}

const decodedFrames = new AliveCount("the decoders' VideoFrames", 'close()');
const waitingOf = new WeakMap<object, Waiting>();

function labelled<T>(name: string, action: () => T): T {
  const label = isHeard() ? labelCodecThreads(name) : undefined;
  try {
    return action();
  } finally {
    label?.();
  }
}

function followConstruction(exports: object, name: string, work: Waiting['work']): void {
  interceptConstruction(exports, name, (construct, args) => {
    const { output, error } = Object(args[0]) as Record<string, unknown>;
    if (typeof output !== 'function' || typeof error !== 'function') return construct();
    const waiting = new Waiting(work, name.startsWith('Audio'));
    library.hasVideo ||= !waiting.isAudio;
    args[0] = {
      output: announced(output, ([item]) => {
        if (name === 'VideoDecoder') decodedFrames.add(item as object);
        waiting.answer(item as Item);
      }),
      error: announced(error, waiting.fail),
    };
    // The codec's thread starts here, and the threads that it starts inherit its name.
    const codec = labelled(name.replace(/(De|En)coder/, '-$1c').toLowerCase(), construct);
    waitingOf.set(codec, waiting);
    return codec;
  });
}

const timesOf = ({ timestamp, duration }: Item): Item => ({ timestamp, duration });

function followCalls(prototype: object, method: string): void {
  intercept(prototype, method, (proceed, codec: object, [input]) => {
    const waiting = waitingOf.get(codec);
    const scope = waiting?.stream?.scope();
    const { timestamp, duration } = (scope && attempt(() => timesOf(input as Item))) ?? {};
    if (!waiting || !scope || typeof timestamp !== 'number') return proceed();
    return scope.trace(timestamp, (span) => {
      span.describe({ time: toTimecode(timestamp / 1000), ...waiting.labels });
      attempt(() => waiting.describe(span, input as Item));
      const result = proceed();
      waiting.add({ timestamp, duration }, span);
      return result;
    });
  });
  intercept(prototype, 'configure', (proceed, self: object, [config]) => {
    attempt(() => waitingOf.get(self)?.configure(config as Config));
    const codec = attempt(() => (config as Config).codec.split('.')[0]);
    return codec ? labelled(`${codec}-${method.slice(0, 3)}`, proceed) : proceed();
  });
  for (const name of ['flush', 'reset', 'close']) {
    intercept(prototype, name, (proceed, codec: object) => {
      const [result, waiting] = [proceed(), waitingOf.get(codec)];
      if (waiting && name === 'flush') waiting.wasFlushed = true;
      else waiting?.giveUp();
      return result;
    });
  }
}

export const webCodecs: Integration = {
  library: '@napi-rs/webcodecs',
  domain: 'webcodecs',
  journey: { name: 'transcode', steps: ['decode', 'encode'] },
  file: /^webcodecs([-.].*)?\.node$/,
  needs: Object.entries(CLASSES).flatMap(([name, work]) =>
    [work, 'configure', 'flush', 'reset', 'close'].map((method) => `${name}.prototype.${method}`),
  ),
  instrument(exports) {
    const frames = valueAt(exports, ['VideoFrame', 'prototype']) as object | undefined;
    if (frames) observeMethod(frames, 'close', 'after', (frame: object) => decodedFrames.delete(frame));
    for (const [name, work] of Object.entries(CLASSES)) {
      followCalls((Reflect.get(exports, name) as Class).prototype, work);
      followConstruction(exports, name, work);
    }
  },
};
