// Follows a Node stream through the methods that its implementers override, on that one object.
import type { OutgoingMessage } from 'node:http';
import type { Duplex, Readable, Writable } from 'node:stream';
import { invalid, shown } from '../../base/checks.js';
import { hasMethod, intercept, interceptWork } from './intercept.js';
import type { StageClock } from './stage-clock.js';
import type { StageMember } from './stage-member.js';

/** A source works from a `_read` until it has pushed all that it has, or all that there is room for. */
function observeSource(stream: Readable | Writable, member: StageMember, isSource: () => boolean): void {
  const read = { isRunning: false, pushes: 0 };
  // Its first `_read` may have come before we did, as a child process's does.
  stream.once('resume', () => isSource() && !member.waitingOn && member.turnTo());
  intercept(stream, '_read', (proceed, args) => {
    if (!isSource()) return proceed(...args);
    const { pushes } = read;
    read.isRunning = true;
    member.turnTo();
    try {
      return proceed(...args);
    } finally {
      read.isRunning = false;
      if (read.pushes > pushes) member.turnTo('output');
    }
  });
  intercept(stream, 'push', (proceed, args) => {
    if (!isSource()) return proceed(...args);
    read.pushes++;
    if (args[0] === null) member.finish();
    else member.turnTo('output');
    const hasRoom = proceed(...args);
    if (hasRoom || read.isRunning) member.turnTo();
    return hasRoom;
  });
}

/** What goes through a Duplex such as sharp, or through a child process from its stdin to its stdout. */
interface Flow {
  member: StageMember;
  /** Once it has been given input. */
  fed?: Writable;
  output?: Readable;
  isFull?: boolean;
}

/** It works on its own after its input has ended, and may have none. */
const isSource = ({ fed }: Flow): boolean => fed?.writableFinished ?? true;

/** While the output has no room, a write that is not yet done counts as held back by that. */
function noteHeldBack(flow: Flow): void {
  if (flow.isFull && !isSource(flow) && !flow.member.waitingOn) flow.member.turnTo('output');
}

function observeFlowInput(stream: Writable, flow: Flow): void {
  const { member } = flow;
  interceptWork(stream, '_final', member, () => undefined);
  stream.once('finish', () => (flow.output?.readable ? member.turnTo() : member.finish()));
  for (const name of ['_write', '_writev', '_final']) {
    intercept(stream, name, (proceed, args) => {
      const result = proceed(...args);
      noteHeldBack(flow);
      return result;
    });
  }
}

function observeFlowOutput(stream: Readable, flow: Flow): void {
  flow.output = stream;
  observeSource(stream, flow.member, () => isSource(flow));
  intercept(stream, 'push', (proceed, args) => {
    const hasRoom = proceed(...args);
    flow.isFull = !hasRoom && args[0] !== null && stream.readableFlowing !== null;
    noteHeldBack(flow);
    return hasRoom;
  });
  intercept(stream, '_read', (proceed, args) => {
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

/** An HTTP request or response shows no callbacks. It works from a write that finds no room until it has drained. */
function observeOutgoing(message: OutgoingMessage, member: StageMember): void {
  intercept(message, 'write', (proceed, args) => {
    member.turnTo();
    const hasRoom = proceed(...args);
    if (hasRoom) member.turnTo('input');
    return hasRoom;
  });
  intercept(message, 'end', (proceed, args) => (member.turnTo(), proceed(...args)));
  message.prependListener('drain', () => member.turnTo('input'));
  message.once('pipe', () => member.turnTo('input'));
  message.once('finish', member.finish).once('close', member.finish);
}

/** Transform's usual `_final` must stay as it is. Node knows it by identity, and would flush a second time. */
function hasOwnFinal(stream: object): boolean {
  let usual: unknown;
  for (let owner: object | null = stream; owner; owner = Reflect.getPrototypeOf(owner))
    if (Object.hasOwn(owner, '_final')) usual = Reflect.get(owner, '_final');
  return Reflect.get(stream, '_final') !== usual;
}

function observeTransform(stream: Duplex, member: StageMember): void {
  // A transform holds a write's callback back until its output has room.
  interceptWork(stream, '_transform', member, () => member.turnTo('output'));

  // One with its own `_final`, as zlib has, flushes only after that. Either side may end first.
  const ended = { input: false, output: false };
  for (const name of hasOwnFinal(stream) ? ['_final', '_flush'] : ['_flush']) {
    intercept(stream, name, (proceed, args) => {
      ended.input = true;
      member.turnTo();
      return proceed(...args);
    });
  }
  stream.once('finish', () => ended.output && member.finish());
  intercept(stream, 'push', (proceed, args) => {
    ended.output ||= args[0] === null;
    if (ended.input && args[0] === null) member.finish();
    if (member.waitingOn) return proceed(...args);
    // A push may run the next stage's work at once.
    member.turnTo('output');
    try {
      return proceed(...args);
    } finally {
      member.turnTo();
    }
  });

  // zlib pauses in the middle of a chunk when its output is full, by swapping `_read` until that is called.
  const usualRead: unknown = Reflect.get(stream, '_read');
  let read = usualRead;
  if (!('bytesWritten' in stream)) return;
  Object.defineProperty(stream, '_read', {
    configurable: true,
    get: () => read,
    set(next: unknown) {
      read = next;
      member.turnTo(next === usualRead ? undefined : 'output');
    },
  });
}

/** streamx has these methods too, but holds data back in another way, which would look like work. */
export function isNodeStream(stream: unknown): stream is Readable | Writable {
  return (hasMethod(stream, '_write') || hasMethod(stream, '_read')) && !('_duplexState' in (stream as object));
}

export function observeStream(stream: Readable | Writable, ownMember: StageMember): void {
  const has = (name: string): boolean => hasMethod(stream, name);
  if (has('setHeader') && has('write') && !has('_write')) {
    observeOutgoing(stream as OutgoingMessage, ownMember);
    return;
  }
  if (!isNodeStream(stream)) {
    throw invalid(
      `stream() needs one of Node's own kinds of stream, not ${shown(stream)}. For an iterator or any other stream, use input() and output().`,
    );
  }
  const flow = flowOf(stream, ownMember);
  const { member } = flow;
  stream.once('close', () => (isStdin(stream) && flow.output && flow.output !== stream) || member.finish());
  if (!has('_write')) {
    observeSource(stream, member, () => true);
    return;
  }

  const awaitInput = (): void => {
    flow.fed = stream as Writable;
    member.turnTo('input');
  };
  stream.once('pipe', awaitInput);
  for (const name of ['_write', '_writev']) interceptWork(stream, name, member, awaitInput);
  if (has('_transform')) {
    observeTransform(stream as Duplex, member);
  } else if (has('_read')) {
    observeFlowInput(stream as Writable, flow);
    if (!isStdin(stream)) observeFlowOutput(stream as Readable, flow);
  } else {
    stream.once('finish', member.finish);
    interceptWork(stream, '_final', member, member.finish);
  }
}
