// The IPC channel of child_process.fork(), a cluster or pm2. Node has begun to read ours before any of our code runs,
// so it cannot be handed on. The program gets one of its own, and the messages are relayed.
import type { ChildProcess, SendHandle, Serializable, SerializationType } from 'node:child_process';
import { attempt } from '../../base/errors.js';
import { readSetting } from '../../base/files.js';

// A program's channel also closes as it ends, so we wait this long before closing ours, which another run may need.
const ENDING_MS = 500;

export interface Channel {
  descriptor: number;
  serialization: SerializationType;
  env: NodeJS.ProcessEnv;
  connect(program: ChildProcess): void;
}

type Letter = [message: Serializable, handle?: SendHandle];

/** Node has deleted the channel's variables from process.env. */
function variableAtStart(name: string): string | undefined {
  const variables = readSetting('/proc/self/environ')?.split('\0');
  return variables?.find((variable) => variable.startsWith(`${name}=`))?.slice(name.length + 1);
}

/**
 * Node has made this process a cluster's worker. That role is the program's, so we must not answer for it or end with
 * it.
 */
function leaveCluster(): void {
  const { worker } = process.getBuiltinModule('node:cluster') as unknown as { worker?: object };
  if (!worker) return;
  Object.assign(worker, { exitedAfterDisconnect: true });
  // The first listener is the channel's own.
  const emitter: NodeJS.EventEmitter = process;
  for (const listener of emitter.listeners('internalMessage').slice(1))
    emitter.off('internalMessage', listener as () => void);
}

function onLetter(from: NodeJS.EventEmitter, take: (letter: Letter) => void): void {
  from.on('message', (message: Serializable, handle?: SendHandle) => {
    // Node starts to read a socket that it receives. That is stopped, since the program would miss what we read.
    attempt(() => (handle as unknown as { _handle: { readStop(): void } })._handle.readStop());
    // A connection that our copy of a server takes cannot be passed on, and must not be left waiting.
    attempt(() => (handle as NodeJS.EventEmitter).on('connection', (socket: { destroy(): void }) => socket.destroy()));
    take([message, handle]);
  });
  from.on('internalMessage', (message: { cmd: string; act?: string }, handle?: SendHandle) => {
    // We have said "online" already.
    if (message.cmd === 'NODE_CLUSTER' && message.act !== 'online') take([message, handle]);
  });
}

function post(to: ChildProcess | NodeJS.Process, [message, handle]: Letter): void {
  // With a callback, a receiver that has gone is no error.
  to.send?.(message, handle, {}, () => attempt(() => (handle as { close(): void }).close()));
}

/** Undefined if we have none. Messages wait until a program runs. */
export function holdChannel(): Channel | undefined {
  if (!process.send) return undefined;
  const NODE_UNIQUE_ID = variableAtStart('NODE_UNIQUE_ID');
  if (NODE_UNIQUE_ID) leaveCluster();
  const programs = new Set<ChildProcess>();
  const waiting: Letter[] = [];
  const deliver = (): void => {
    const connected = [...programs].filter((program) => program.connected);
    if (connected.length === 0) return;
    for (const letter of waiting.splice(0)) for (const program of connected) post(program, letter);
    if (!process.connected) for (const program of connected) program.disconnect();
  };
  onLetter(process, (letter) => {
    waiting.push(letter);
    deliver();
  });
  process.on('disconnect', deliver).channel?.unref();
  return {
    descriptor: Number(variableAtStart('NODE_CHANNEL_FD') ?? 3),
    serialization: variableAtStart('NODE_CHANNEL_SERIALIZATION_MODE') === 'advanced' ? 'advanced' : 'json',
    env: { NODE_UNIQUE_ID },
    connect(program) {
      const hangUp = (): void => {
        if (programs.has(program) && process.connected) process.disconnect();
      };
      programs.add(program);
      onLetter(program, (letter) => post(process, letter));
      program.on('disconnect', () => setTimeout(hangUp, ENDING_MS).unref());
      // A process that it leaves behind may hold the channel, and must not keep us.
      program.on('exit', () => (programs.delete(program), program.channel?.unref()));
      deliver();
    },
  };
}
