// node-av, at its native classes. Its high-level API and the libraries on top of it all end up there.
import { attempt } from '../../base/errors.js';
import { getOrAdd } from '../../base/collections.js';
import { beginWith, type Call, Exchange, isFailure, type Step, take } from './exchange.js';
import {
  type Class,
  intercepted,
  interceptConstruction,
  type Method,
  replaceProperty,
} from '../instrument/intercept.js';
import type { Integration } from './integration.js';
import { isHeard, type LazyScope, lazyScope, MediaScopes, noteOnce } from './recording.js';
import { labelCodecThreads, labelPool } from './threads.js';

/** A packet or a frame. */
interface Item {
  pts?: unknown;
  size: number;
  flags: number;
  nbSamples?: number;
}
interface Codec {
  name: string;
  capabilities: number;
  isEncoder(): boolean;
}
interface Context {
  codecType: number;
  threadCount: number;
}

// FFmpeg's numbers.
const NO_TIMESTAMP = -(2n ** 63n);
const KEY_FLAG = 1;
const [VIDEO, AUDIO] = [0, 1];
const THREADING_CAPABILITIES = (1 << 12) | (1 << 13) | (1 << 15);

const MORE_THREADS = 'Try a threadCount of 0, which lets the codec use them all.';

const FIELDS = ['bytes', 'key'];
const media = new MediaScopes('node-av');
const [decode, encode] = ['decode', 'encode'].map((name) => media.declare(name, FIELDS));
const filter = media.declare('filter', []);
const [demux, mux] = ['demux', 'mux'].map((name) => lazyScope('node-av', name, FIELDS));

const keyOf = ({ pts }: Item): bigint | undefined =>
  typeof pts === 'bigint' && pts !== NO_TIMESTAMP ? pts : undefined;

/** Reads the packet now, because a muxer empties it. */
function describing({ size, flags }: Item): (call: Call) => void {
  return (call) => {
    call.set('bytes', size);
    call.set('key', flags & KEY_FLAG);
  };
}

// By codec context, and by each filter of a graph.
const exchanges = new WeakMap<object, Exchange>();
const scopes = new WeakMap<object, LazyScope>();
const codecs = new WeakMap<object, Codec>();

const exchangeOf = (native: object): Exchange => getOrAdd(exchanges, native, () => new Exchange());
const usesThreads = (codec: Codec): boolean => (codec.capabilities & THREADING_CAPABILITIES) !== 0;

type Hook = (step: Step, self: Context, item: Item | null | undefined) => unknown;

function labelling(step: Step, name: string): unknown {
  // The pool's threads must be there first, or they would pass for the codec's.
  if (!step.isSync) labelPool();
  return take(step, labelCodecThreads(name));
}

// Some programs build a graph for every frame, and listing the threads would then cost too much.
let filterLabelsLeft = 32;
const labellingFilter = (step: Step): unknown => (filterLabelsLeft-- > 0 ? labelling(step, 'filter') : step.proceed());

function sendTo(scopeOf: typeof decode, hasPacket: boolean): Hook {
  return (step, self, item) => {
    if (!item) return exchangeOf(self).flush(step);
    const isFirst = !scopes.has(self);
    const isAudio = (): boolean => (scopeOf === filter ? Boolean(item.nbSamples) : self.codecType === AUDIO);
    const scope = getOrAdd(scopes, self, () => scopeOf(isAudio()))();
    if (!scope) return step.proceed();
    const codec = isFirst ? codecs.get(self) : undefined;
    if (codec) {
      const isHeldToOneThread = usesThreads(codec) && self.threadCount === 1;
      noteOnce({ type: 'codec', scope: scope.fullName, name: codec.name, isHeldToOneThread, advice: MORE_THREADS });
    }
    // A scaler starts its threads at its first picture.
    const own = isFirst && scopeOf === filter ? { ...step, proceed: () => labellingFilter(step) } : step;
    return exchangeOf(self).send(own, scope, keyOf(item), hasPacket ? describing(item) : undefined);
  };
}

const receive: Hook = (step, self) => exchangeOf(self).receive(step);
const receivePacket: Hook = (step, self, packet) =>
  exchangeOf(self).receive(step, (call) => packet && describing(packet)(call));

const open: Hook = (step, self, given) => {
  const codec = (given as Codec | null | undefined) ?? codecs.get(self);
  if (codec) codecs.set(self, codec);
  media.hasVideo ||= self.codecType === VIDEO;
  const name = attempt(() => codec && usesThreads(codec) && `${codec.name}-${codec.isEncoder() ? 'enc' : 'dec'}`);
  return name ? labelling(step, name) : step.proceed();
};

const read: Hook = (step, _, packet) => {
  const scope = demux();
  if (!scope || !packet) return step.proceed();
  return beginWith(step, scope, undefined, (call, status) => {
    if (status !== 0) {
      if (isFailure(status)) call.finish(true);
      else call.discard();
      return;
    }
    const key = keyOf(packet);
    if (key !== undefined) call.setId(key);
    describing(packet)(call);
    call.finish();
  });
};

const write: Hook = (step, _, packet) => {
  const scope = mux();
  if (!scope || !packet) return step.proceed();
  const describe = describing(packet);
  return beginWith(step, scope, keyOf(packet), (call, status) => {
    describe(call);
    call.finish(isFailure(status));
  });
};

/** Each of these has a twin whose name ends with `Sync`. */
const HOOKS: Record<string, Record<string, Hook>> = {
  CodecContext: {
    open2: open,
    sendPacket: sendTo(decode, true),
    receiveFrame: receive,
    sendFrame: sendTo(encode, false),
    receivePacket,
  },
  FormatContext: { readFrame: read, writeFrame: write, interleavedWriteFrame: write },
  FilterContext: { buffersrcAddFrame: sendTo(filter, false), buffersinkGetFrame: receive },
  FilterGraph: { config: labellingFilter },
};
const FILTER_MAKERS = ['createFilter', 'allocFilter', 'getFilter'];

/** The native methods cannot be replaced, so instances get a prototype of ours in front of their own. */
function prototypeWith({ prototype }: Class, hooks: Record<string, Hook>): object {
  const own = Object.create(prototype) as object;
  for (const [name, hook] of Object.entries(hooks)) {
    for (const isSync of [false, true]) {
      const method = isSync ? `${name}Sync` : name;
      const around = (proceed: () => unknown, self: Context, [item]: unknown[]): unknown =>
        isHeard() ? hook({ isSync, proceed }, self, item as Item) : proceed();
      replaceProperty(own, method, intercepted(Reflect.get(prototype, method) as Method, around));
    }
  }
  return own;
}

/** Tells `after` of each call of a method, with its result. */
function observe(own: object, name: string, after: (self: object, result: unknown, args: unknown[]) => void): void {
  const observed = intercepted(Reflect.get(own, name) as Method, (proceed, self: object, args) => {
    const result = proceed();
    attempt(() => after(self, result, args));
    return result;
  });
  replaceProperty(own, name, observed);
}

function instrument(exports: object): void {
  const classOf = (name: string): Class => Reflect.get(exports, name) as Class;
  const [CodecContext, FormatContext, FilterContext, FilterGraph] = Object.entries(HOOKS).map(([name, hooks]) =>
    prototypeWith(classOf(name), hooks),
  );
  observe(CodecContext, 'allocContext3', (self, _, [codec]) => codec && codecs.set(self, codec as Codec));
  // A graph makes its filters itself. What goes into one of them comes out of another.
  for (const name of FILTER_MAKERS) {
    observe(FilterGraph, name, (graph, made) => {
      if (made) exchanges.set(Object.setPrototypeOf(made, FilterContext) as object, exchangeOf(graph));
    });
  }
  for (const [name, own] of Object.entries({ CodecContext, FormatContext, FilterGraph })) {
    const { prototype } = classOf(name);
    interceptConstruction(exports, name, (construct) => {
      const made = construct();
      return Object.getPrototypeOf(made) === prototype ? (Object.setPrototypeOf(made, own) as object) : made;
    });
  }
}

export const nodeAv: Integration = {
  library: 'node-av',
  domain: 'node-av',
  journey: { name: 'transcode', steps: ['decode', 'filter', 'encode'] },
  file: /^node-av([-.].*)?\.node$/,
  needs: [
    ...Object.entries(HOOKS).flatMap(([name, hooks]) =>
      Object.keys(hooks).flatMap((method) => [`${name}.prototype.${method}`, `${name}.prototype.${method}Sync`]),
    ),
    ...FILTER_MAKERS.map((method) => `FilterGraph.prototype.${method}`),
    'CodecContext.prototype.allocContext3',
    'Codec.prototype.isEncoder',
  ],
  instrument,
};
