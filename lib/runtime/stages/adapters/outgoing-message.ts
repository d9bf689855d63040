// An HTTP request or response, which shows no callbacks. Patches `write` and `end`.
import type { OutgoingMessage } from 'node:http';
import type { FollowedStream } from '../followed-stream.js';

/** It works from a write that finds no room until it has drained. */
export function followOutgoingMessage(followed: FollowedStream<OutgoingMessage>): void {
  const { stream: message, member } = followed;
  followed.guessState = () => member.turnTo(message.writableNeedDrain || message.writableEnded ? undefined : 'input');
  followed.wrap('write', (proceed, args) => {
    followed.noteStart();
    member.turnTo();
    const hasRoom = proceed(...args);
    if (hasRoom) member.turnTo('input');
    return hasRoom;
  });
  followed.wrap('end', (proceed, args) => (member.turnTo(), proceed(...args)));
  message.prependListener('drain', () => member.turnTo('input'));
  message.once('pipe', () => member.turnTo('input'));
  message.once('finish', member.finish);
}
