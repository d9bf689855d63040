// A Readable. Patches `_read` and `push`.
import type { Readable } from 'node:stream';
import type { FollowedStream } from '../followed-stream.js';
import { producerOf, SourcePace } from '../source-pace.js';

/** A stream that is not readable has neither property. */
export type Buffered = Partial<Pick<Readable, 'readableLength' | 'readableHighWaterMark'>>;

export const isFull = ({ readableLength = 0, readableHighWaterMark = 0 }: Buffered): boolean =>
  readableLength > 0 && readableLength >= readableHighWaterMark;

/** What a Duplex tells of its other side. */
export interface Feeding {
  /** Its input has ended, or it has none. */
  isSource(): boolean;
  /** It has had input, so the time until its output is work, unless a child shows otherwise. */
  wasFed(): boolean;
}

const UNFED: Feeding = { isSource: () => true, wasFed: () => false };

/** A source is busy from a `_read` until it has pushed all that it has, or all that there is room for. */
export function followSource(followed: FollowedStream<Readable>, feeding = UNFED): void {
  const { stream, member } = followed;
  const read = { isRunning: false, pushes: 0 };
  const producer = producerOf(stream);
  const pace = new SourcePace(member, producer);
  const isChild = typeof producer === 'number';
  const fetch = (): void => (feeding.wasFed() && !isChild ? member.turnTo() : pace.beginFetch());
  const rest = (): void => {
    pace.endFetch();
    member.turnTo('output');
  };

  // The stream's first `_read` may have come before our patches, as a child process's does.
  stream.once('resume', () => feeding.isSource() && member.waitingOn !== 'output' && fetch());
  followed.guessState = () => {
    if (isFull(stream)) rest();
    else if (stream.readableFlowing !== null) fetch();
  };
  followed.wrap('_read', (proceed, args) => {
    if (!feeding.isSource()) return proceed(...args);
    const { pushes } = read;
    read.isRunning = true;
    followed.noteStart();
    pace.endFetch();
    member.turnTo();
    try {
      return proceed(...args);
    } finally {
      read.isRunning = false;
      if (read.pushes > pushes) rest();
      else fetch();
    }
  });
  followed.wrap('push', (proceed, args) => {
    if (!feeding.isSource()) return proceed(...args);
    read.pushes++;
    if (args[0] === null) member.finish();
    rest();
    const hasRoom = proceed(...args);
    if (read.isRunning) member.turnTo();
    else if (hasRoom) fetch();
    return hasRoom;
  });
}
