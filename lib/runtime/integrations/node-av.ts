// node-av, at its native classes. Its high-level API and the libraries on top of it all end up there.
import { attempt } from '../../base/errors.js';
import { getOrAdd } from '../../base/collections.js';
import { AliveCount } from './alive.js';
import { beginWith, Exchange, isFailure, type Step, take } from './exchange.js';
import {
  type Class,
  interceptConstruction,
  type Method,
  namedLike,
  observeMethod,
  replaceProperty,
} from '../instrument/intercept.js';
import type { Integration } from './integration.js';
import {
  type Codec,
  type Context,
  describingPacket,
  type Item,
  keyOf,
  library,
  PACKET_FIELDS,
  Pictures,
  usesThreads,
  VIDEO,
  type Work,
} from './node-av-pictures.js';
import { hasPresets, notePreset } from './levers.js';
import { isHeard, lazyScope, noteOnce } from './recording.js';
import { labelCodecThreads, labelPool } from './threads.js';

const [demux, mux] = ['demux', 'mux'].map((name) =>
  lazyScope('node-av', name, {
    fields: PACKET_FIELDS,
    meaning: { roles: { time: 'time', type: 'type' }, sizes: ['bytes'] },
  }),
);

// By codec context, and by each filter of a graph.
const exchanges = new WeakMap<object, Exchange>();
const pictures = new WeakMap<object, Pictures>();
const codecs = new WeakMap<object, Codec>();
const inputs = new WeakMap<Exchange, Pictures[]>();

const exchangeOf = (native: object): Exchange => getOrAdd(exchanges, native, () => new Exchange());

/** For a codec context, a graph or one of its filters. */
function closeStreams(native: object): void {
  for (const { stream } of inputs.get(exchangeOf(native)) ?? []) stream.close();
}

type Hook = (step: Step, self: Context, item: Item | null | undefined) => unknown;

function labelling(step: Step, name: string): unknown {
  // Starts the pool's threads first, or they would be mistaken for the codec's.
  if (!step.isSync) labelPool();
  return take(step, labelCodecThreads(name));
}

// Some programs build a graph for every frame, and listing the threads would then cost too much.
let filterLabelsLeft = 32;
const labellingFilter = (step: Step): unknown => (filterLabelsLeft-- > 0 ? labelling(step, 'filter') : step.proceed());

const SEARCH_CHILDREN = 1;
let options: { get(owner: object, name: string, flags: number): string | null } | undefined;

function meetPictures(work: Work, self: Context, first: Item): Pictures {
  const name = codecs.get(self)?.name ?? '';
  if (hasPresets(name))
    attempt(() => options && notePreset(name, 'preset', options.get(self, 'preset', SEARCH_CHILDREN) || undefined));
  const own = new Pictures(work, self, first, codecs.get(self));
  pictures.set(self, own);
  getOrAdd(inputs, exchangeOf(self), () => []).push(own);
  return own;
}

function sendTo(work: Work): Hook {
  return (step, self, item) => {
    if (!item) {
      closeStreams(self);
      return exchangeOf(self).flush(step);
    }
    const known = pictures.get(self);
    const opening = attempt(() => {
      const own = known ?? meetPictures(work, self, item);
      const scope = own.stream.scope();
      return scope && own.send(item, scope);
    });
    if (!opening) return step.proceed();
    // A scaler starts its threads at its first picture.
    const taken = !known && work === 'filter' ? { ...step, proceed: () => labellingFilter(step) } : step;
    return exchangeOf(self).send(taken, opening);
  };
}

const receive: Hook = (step, self, output) =>
  exchangeOf(self).receive(step, () => (output ? pictures.get(self)?.receive(output) : undefined));

function meetCodec(context: object, codec: Codec): void {
  codecs.set(context, codec);
  library.hasVideo ||= codec.type === VIDEO;
}

const open: Hook = (step, self, given) => {
  const codec = (given as Codec | null | undefined) ?? codecs.get(self);
  if (codec) attempt(() => meetCodec(self, codec));
  const name = attempt(() => codec && usesThreads(codec) && `${codec.name}-${codec.isEncoder() ? 'enc' : 'dec'}`);
  return name ? labelling(step, name) : step.proceed();
};

const read: Hook = (step, self, packet) => {
  const scope = demux();
  if (!scope || !packet) return step.proceed();
  return beginWith(step, { scope }, (call, status) => {
    if (status !== 0) {
      if (isFailure(status)) call.finish(true);
      else call.discard();
      return;
    }
    const key = keyOf(packet);
    if (key !== undefined) call.setId(key);
    attempt(() => describingPacket(self, packet)(call));
    call.finish();
  });
};

const write: Hook = (step, self, packet) => {
  const scope = mux();
  if (!scope || !packet) return step.proceed();
  const describe = attempt(() => describingPacket(self, packet));
  return beginWith(step, { scope, key: keyOf(packet) }, (call, status) => {
    describe?.(call);
    call.finish(isFailure(status));
  });
};

/** Each of these has a twin whose name ends with `Sync`. */
const HOOKS: Record<string, Record<string, Hook>> = {
  CodecContext: {
    open2: open,
    sendPacket: sendTo('decode'),
    receiveFrame: receive,
    sendFrame: sendTo('encode'),
    receivePacket: receive,
  },
  FormatContext: { readFrame: read, writeFrame: write, interleavedWriteFrame: write },
  FilterContext: { buffersrcAddFrame: sendTo('filter'), buffersinkGetFrame: receive },
  FilterGraph: { config: labellingFilter },
};
const FILTER_MAKERS = ['createFilter', 'allocFilter', 'getFilter'];
const GRAPH_PARSERS = ['parse', 'parse2', 'parsePtr', 'segmentParse'];

/** Some filters share their code, so the samples alone cannot tell them apart. No option is noted. */
function noteFilters(description: string): void {
  const bare = description.replaceAll(/\\.|'[^']*'/gs, '');
  for (const [, name] of bare.matchAll(/(?:^|[,;])\s*(?:\[[^\]]*\]\s*)*([a-z][a-z\d_]{1,31})\b/g))
    noteOnce({ type: 'filter', name });
}

/** The native methods cannot be replaced, so instances get a prototype of ours in front of their own. */
function prototypeWith({ prototype }: Class, hooks: Record<string, Hook>): object {
  const own = Object.create(prototype) as object;
  for (const [name, hook] of Object.entries(hooks)) {
    for (const isSync of [false, true]) {
      const method = isSync ? `${name}Sync` : name;
      const original = Reflect.get(prototype, method) as Method;
      // A proxy would cost more, and these are called several times for each picture.
      function standIn(this: Context, ...args: unknown[]): unknown {
        const proceed = (): unknown => original.apply(this, args);
        return isHeard() ? hook({ isSync, proceed }, this, args[0] as Item) : proceed();
      }
      replaceProperty(own, method, namedLike(original, standIn));
    }
  }
  return own;
}

/** Counts the frames that are alive. A frame holds memory from `alloc` or `clone` until it is freed. */
function countingFrames(Frame: Class): object {
  const [own, alive] = [prototypeWith(Frame, {}), new AliveCount("node-av's frames", 'free()')];
  observeMethod(own, 'alloc', 'after', (frame: object) => alive.add(frame));
  observeMethod(
    own,
    'clone',
    'after',
    (_, _first, copy) => copy && alive.add(Object.setPrototypeOf(copy, own) as object),
  );
  for (const name of ['free', Symbol.dispose])
    observeMethod(own, name, 'after', (frame: object) => alive.delete(frame));
  return own;
}

function instrument(exports: object): void {
  options = Reflect.get(exports, 'Option') as typeof options;
  const classOf = (name: string): Class => Reflect.get(exports, name) as Class;
  const [CodecContext, FormatContext, FilterContext, FilterGraph] = Object.entries(HOOKS).map(([name, hooks]) =>
    prototypeWith(classOf(name), hooks),
  );
  observeMethod(
    CodecContext,
    'allocContext3',
    'after',
    (self: object, codec) => codec && meetCodec(self, codec as Codec),
  );
  observeMethod(CodecContext, 'freeContext', 'before', closeStreams);
  observeMethod(FilterGraph, 'free', 'before', closeStreams);
  // A graph makes its filters itself. They share its exchange, since what goes into one comes out of another.
  for (const name of FILTER_MAKERS) {
    observeMethod(FilterGraph, name, 'after', (graph: object, filter, made) => {
      if (!made) return;
      exchanges.set(Object.setPrototypeOf(made, FilterContext) as object, exchangeOf(graph));
      if (typeof filter === 'object') noteFilters((filter as { name: string }).name);
    });
  }
  for (const name of GRAPH_PARSERS)
    observeMethod(FilterGraph, name, 'after', (_, description) => noteFilters(description as string));
  const Frame = countingFrames(classOf('Frame'));
  for (const [name, own] of Object.entries({ CodecContext, FormatContext, FilterGraph, Frame })) {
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
    'Frame.prototype.alloc',
    'Frame.prototype.clone',
  ],
  instrument,
};
