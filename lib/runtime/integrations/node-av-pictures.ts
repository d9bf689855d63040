// Says which picture each of node-av's calls is about.
import { getOrAdd } from '../../base/collections.js';
import type { CodecNote } from '../../protocol/notes.js';
import { toTimecode } from '../../protocol/timecodes.js';
import type { GivenLabels } from '../instrument/labels.js';
import type { Call, Opening } from './exchange.js';
import { noteOnce } from './recording.js';
import { type Stream, StreamScopes } from './streams.js';

interface Rational {
  num: number;
  den: number;
}

/** A packet or a frame. */
export interface Item {
  pts?: unknown;
  timeBase?: Rational;
  size: number;
  flags: number;
  streamIndex?: number;
  nbSamples?: number;
  width?: number;
  height?: number;
}

export interface Codec {
  name: string;
  type: number;
  capabilities: number;
  isEncoder(): boolean;
}

export interface Context {
  codecType: number;
  threadCount: number;
  width?: number;
  height?: number;
  timeBase?: Rational;
  pktTimebase?: Rational;
  streams?: { timeBase: Rational; codecpar: { codecType: number } }[] | null;
}

export type Work = 'decode' | 'encode' | 'filter';

// FFmpeg's numbers.
const NO_TIMESTAMP = -(2n ** 63n);
const KEY_FLAG = 1;
export const [VIDEO, AUDIO] = [0, 1];
const THREADING_CAPABILITIES = (1 << 12) | (1 << 13) | (1 << 15);

const MORE_THREADS = 'Its `threadCount` is 1. Try 0, which lets it use all the cores.';

export const PACKET_FIELDS = ['bytes', 'key'];
export const library = { domain: 'node-av', hasVideo: false };
// An encoder has no size fields, since the bytes that come out do not say how large its work was.
const SCOPES = {
  decode: new StreamScopes(library, 'decode', PACKET_FIELDS, ['bytes']),
  encode: new StreamScopes(library, 'encode', PACKET_FIELDS),
  filter: new StreamScopes(library, 'filter', []),
};

export const usesThreads = (codec: Codec): boolean => (codec.capabilities & THREADING_CAPABILITIES) !== 0;

export const keyOf = ({ pts }: Item): bigint | undefined =>
  typeof pts === 'bigint' && pts !== NO_TIMESTAMP ? pts : undefined;

const known = (base: Rational | undefined): Rational | undefined => (base?.num && base.den ? base : undefined);

const timecodeOf = (pts: bigint | undefined, base: Rational | undefined): string | undefined =>
  pts === undefined || !base ? undefined : toTimecode((1000 * Number(pts) * base.num) / base.den);

const typeOf = (flags: number): string => (flags & KEY_FLAG ? 'key' : 'delta');

/** Reads the packet now, because a muxer empties it. The `labels` get its type. */
function describing({ size, flags }: Item, isVideo: boolean, labels: GivenLabels): (call: Call) => void {
  if (isVideo) labels.type = typeOf(flags);
  return (call) => {
    call.set('bytes', size);
    call.set('key', flags & KEY_FLAG);
  };
}

/** Like `describing`, for a call that has already begun, so the labels are sent afterwards. */
function describingWith(packet: Item, isVideo: boolean, labels: GivenLabels): (call: Call) => void {
  const setFields = describing(packet, isVideo, labels);
  return (call) => {
    setFields(call);
    call.describe(labels);
  };
}

const containerStreams = new WeakMap<Context, Map<number, { base: Rational | undefined; isVideo: boolean }>>();

/** For a packet that is read from a container, or written to one. */
export function describingPacket(container: Context, packet: Item): (call: Call) => void {
  const [index, streams] = [packet.streamIndex ?? 0, getOrAdd(containerStreams, container, () => new Map())];
  const { base, isVideo } = getOrAdd(streams, index, () => {
    const stream = container.streams?.at(index);
    return { base: known(stream?.timeBase), isVideo: stream?.codecpar.codecType === VIDEO };
  });
  return describingWith(packet, isVideo, { time: timecodeOf(keyOf(packet), base) });
}

/** The frames of one codec, or of one input of a filter graph. */
export class Pictures {
  readonly stream: Stream;
  readonly #isVideo: boolean;
  readonly #codec: string | undefined;
  readonly #size: string | undefined;
  readonly #note: Omit<CodecNote, 'scope'> | undefined;
  #base: Rational | undefined;
  /** An encoder or a decoder with threads may go on with earlier pictures during a call. */
  readonly #mayDelay: boolean;
  #isNoted = false;
  #inside = 0;
  #sent: string | undefined;
  #lastOutput: string | undefined;

  constructor(
    readonly work: Work,
    context: Context,
    first: Item,
    codec: Codec | undefined,
  ) {
    this.#isVideo = work === 'filter' ? !first.nbSamples : context.codecType !== AUDIO;
    const { width, height } = work === 'filter' ? first : context;
    this.#codec = codec?.name;
    this.#size = this.#isVideo && width && height ? `${width}x${height}` : undefined;
    this.stream = SCOPES[work].open(!this.#isVideo, [this.#codec, this.#size].join());
    this.#base = known(work === 'encode' ? context.timeBase : context.pktTimebase);
    const hasThreads = codec !== undefined && usesThreads(codec);
    this.#mayDelay = work === 'encode' || (hasThreads && context.threadCount !== 1);
    const isHeldToOneThread = hasThreads && context.threadCount === 1;
    this.#note = codec && { type: 'codec', name: codec.name, isHeldToOneThread, advice: MORE_THREADS };
  }

  /** For the call that is about to send this. */
  send(item: Item, scope: Opening['scope']): Opening {
    if (!this.#isNoted && this.#note) noteOnce({ ...this.#note, scope: scope.fullName });
    this.#isNoted = true;
    const isDelayed = this.#mayDelay && this.#inside++ > 0 && this.#lastOutput !== undefined;
    if (isDelayed && this.#note && !this.#note.delays)
      noteOnce({ ...Object.assign(this.#note, { delays: true }), scope: scope.fullName });
    const key = keyOf(item);
    const time = (this.#sent = timecodeOf(key, (this.#base ??= known(item.timeBase))));
    // An encoder works on the picture that comes out, so until that is seen the call is labelled with the last output.
    const isOfOutput = isDelayed && this.work === 'encode';
    const labels = {
      time: isOfOutput ? this.#lastOutput : time,
      type: undefined,
      codec: this.#codec,
      size: this.#size,
      input: isOfOutput ? time : undefined,
    };
    return {
      scope,
      key,
      labels,
      describe: this.work === 'decode' ? describing(item, this.#isVideo, labels) : undefined,
    };
  }

  /** Takes every output. The result describes the call that gave it. */
  receive(output: Item): ((call: Call) => void) | undefined {
    this.#inside = Math.max(0, this.#inside - 1);
    if (this.work !== 'encode') {
      this.#lastOutput = '';
      return undefined;
    }
    const time = (this.#lastOutput = timecodeOf(keyOf(output), this.#base) ?? '');
    return describingWith(output, this.#isVideo, time && time !== this.#sent ? { time, input: this.#sent } : { time });
  }
}
