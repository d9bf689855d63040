// A stream that is a stage's input. It is not hidden behind an iterator, because `pipeline` could then not
// destroy it, and would hang. Patches `Symbol.asyncIterator` and `pipe` at once, because they are called before
// any later capture. A piped one has `emit` patched too.
import type { Readable } from 'node:stream';
import { FollowedStream } from '../followed-stream.js';
import { onClose } from '../on-close.js';
import { methodPatch } from '../patches.js';
import { observeInput } from '../stage-iterators.js';
import type { StageMember } from '../stage-member.js';

const newMemberOf = new WeakMap<Readable, () => StageMember>();

/** What it is piped to works while it takes an item, and while it keeps the stream paused. */
function followPiped(stream: Readable, member: StageMember): void {
  const followed = new FollowedStream(stream, member);
  onClose(stream, member.finish);
  followed.guessState = () => member.turnTo(stream.readableFlowing ? 'input' : undefined);
  followed.wrap('emit', (proceed, args) => {
    const [event] = args;
    if (event === 'end') member.finish();
    if (event === 'data') member.turnTo();
    const result = proceed(...args);
    if ((event === 'data' || event === 'resume') && stream.readableFlowing) member.turnTo('input');
    return result;
  });
  followed.start();
}

export function followInputStream(stream: Readable, newMember: () => StageMember): void {
  const isFollowed = newMemberOf.has(stream);
  newMemberOf.set(stream, newMember);
  if (isFollowed) return;
  const latestMember = (): StageMember => (newMemberOf.get(stream) ?? newMember)();
  const iteration = methodPatch(stream, Symbol.asyncIterator, (proceed) =>
    observeInput({ [Symbol.asyncIterator]: () => proceed() as AsyncIterator<unknown> }, latestMember()),
  );
  iteration.apply();
  // Other libraries' streams do not show when they are paused, and all their time would look like work.
  if (!('readableFlowing' in (stream as object))) return;
  const piping = methodPatch(stream, 'pipe', (proceed, args) => {
    piping.remove();
    followPiped(stream, latestMember());
    return proceed(...args);
  });
  piping.apply();
  onClose(stream, () => {
    piping.remove();
    iteration.remove();
  });
}
