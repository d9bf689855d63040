// A Duplex that is no Transform, such as sharp or a child from its stdin to its stdout. Both sides are patched.
import type { Duplex, Readable, Writable } from 'node:stream';
import { FollowedStream } from '../followed-stream.js';
import { onClose } from '../on-close.js';
import type { StageClock } from '../stage-clock.js';
import type { StageMember } from '../stage-member.js';
import { followSource } from './source.js';
import { followWrites } from './writable.js';

/** A writable side and the readable side that its data comes out of. */
interface Flow {
  member: StageMember;
  /** The writable side, once it has been given input. */
  fed?: Writable;
  output?: Readable;
  isFull?: boolean;
}

/** A flow works on its own, like a source, once its input has ended or if it has none. */
const isSource = ({ fed }: Flow): boolean => fed?.writableFinished ?? true;

/** While the output has no room, a write that is not yet done counts as held back by that. */
function noteHeldBack(flow: Flow): void {
  if (flow.isFull && !isSource(flow) && !flow.member.waitingOn) flow.member.turnTo('output');
}

function followInput(followed: FollowedStream<Duplex>, flow: Flow): void {
  const { stream, member } = followed;
  followWrites(followed, () => (flow.fed = stream));
  followed.wrapWork('_final', () => undefined);
  stream.once('finish', () => (flow.output?.readable ? member.turnTo() : member.finish()));
  for (const name of ['_write', '_writev', '_final']) {
    followed.wrap(name, (proceed, args) => {
      const result = proceed(...args);
      noteHeldBack(flow);
      return result;
    });
  }
}

function followOutput(followed: FollowedStream<Duplex>, flow: Flow): void {
  const stream = (flow.output = followed.stream);
  const guessAsWriter = followed.guessState;
  followSource(followed, { isSource: () => isSource(flow), wasFed: () => flow.fed !== undefined });
  const guessAsSource = followed.guessState;
  followed.guessState = () => {
    if (stream.writableLength > 0) flow.fed = stream;
    if (isSource(flow)) guessAsSource?.();
    else if (flow.fed === stream) guessAsWriter?.();
  };
  followed.wrap('push', (proceed, args) => {
    const hasRoom = proceed(...args);
    flow.isFull = !hasRoom && args[0] !== null && stream.readableFlowing !== null;
    noteHeldBack(flow);
    return hasRoom;
  });
  followed.wrap('_read', (proceed, args) => {
    flow.isFull = false;
    if (!isSource(flow) && flow.member.waitingOn === 'output') flow.member.turnTo();
    return proceed(...args);
  });
}

const isStdin = (stream: object): boolean => 'connecting' in stream && !Reflect.get(stream, 'readable');
const unpairedSockets = new WeakMap<StageClock, { flow: Flow; isStdin: boolean }>();

/** A child's stdin and stdout that are given to one stage, in either order, make one flow. */
function flowOf(stream: object, member: StageMember): Flow {
  if (!('connecting' in stream)) return { member };
  const other = unpairedSockets.get(member.clock);
  if (other && other.isStdin !== isStdin(stream) && !other.flow.member.isFinished) {
    unpairedSockets.delete(member.clock);
    return other.flow;
  }
  const flow = { member };
  unpairedSockets.set(member.clock, { flow, isStdin: isStdin(stream) });
  return flow;
}

export function followDuplex(stream: Duplex, ownMember: StageMember): FollowedStream {
  const flow = flowOf(stream, ownMember);
  const followed = new FollowedStream(stream, flow.member);
  onClose(stream, () => (isStdin(stream) && flow.output && flow.output !== stream) || flow.member.finish());
  followInput(followed, flow);
  if (!isStdin(stream)) followOutput(followed, flow);
  return followed;
}
