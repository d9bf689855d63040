// Child processes: each one's command and CPU time, and its pipes as a stage. What goes through its streams is not changed.
import type { ChildProcess } from 'node:child_process';
import type { Socket } from 'node:net';
import { sumBy } from '../../base/collections.js';
import { attempt } from '../../base/errors.js';
import { type MaskedCommand, maskSecrets, programOf } from '../../base/secrets.js';
import type { ChildNote } from '../../protocol/notes.js';
import { idleMs, nowMs, today } from '../addon/clock.js';
import type { Addon } from '../addon/types.js';
import { register } from '../instrument/declaration.js';
import { nameStream } from './backlogs.js';
import { callerNoters } from './callers.js';
import { adaptChildOptions } from './child-options.js';
import { type ChildTime, ChildTimes } from './child-times.js';
import { followProgress, lastSpeedIn } from './ffmpeg-progress.js';
import { intercept, internalBinding, valueAt } from '../instrument/intercept.js';
import { noteFfmpegLevers } from './levers.js';
import { newNoteId, note, noteOnce } from './recording.js';

const DOMAIN = 'child';
const MOST_STAGES = 64;
const STAGES_OF_ONE_PROGRAM = 4;
// A running child is noted again whenever its age has grown by this factor, in case we are killed before it ends.
const NOTE_GROWTH = 1.2;

// By a stage's name, how many of its children are running.
const stageUsers = new Map<string, number>();

/** Children that run at once get a stage each: `ffmpeg`, `ffmpeg-2` and so on. Past a few, they share `ffmpeg-rest`. */
function takeStageName(program: string): string | undefined {
  const names = Array.from({ length: STAGES_OF_ONE_PROGRAM }, (_, index) =>
    index > 0 ? `${program}-${index + 1}` : program,
  );
  const name = names.find((each) => !stageUsers.get(each)) ?? `${program}-rest`;
  if (stageUsers.size >= MOST_STAGES && !stageUsers.has(name)) return undefined;
  stageUsers.set(name, (stageUsers.get(name) ?? 0) + 1);
  return name;
}

const descriptorOf = (pipe: unknown): number => (valueAt(pipe, ['_handle', 'fd']) as number | undefined) ?? -1;

/** By the child's descriptors. */
type Pipes = (Socket | null | undefined)[];

/** Gives the name of its stage, if it has pipes. */
function followPipes(native: Addon, pipes: Pipes, pid: number, command: MaskedCommand): string | undefined {
  const name = pipes.some(Boolean) && native.isCapturing() ? takeStageName(programOf(command)) : undefined;
  if (name !== undefined)
    native.followPipes(register({ kind: 'stage', domain: DOMAIN, name }).id, pid, Int32Array.from(pipes, descriptorOf));
  return name;
}

/** Whether a pipe's buffer is full, so that Node has stopped reading, and the program has never read from it. */
const isUnread = (pipe: Pipes[number]): boolean =>
  pipe?.readableFlowing === null && !pipe.readableDidRead && pipe.readableLength >= pipe.readableHighWaterMark;

type Facts = Omit<ChildNote, 'type' | 'id' | 'elapsedNs' | 'loopBusyNs'>;

/** A child that a signal ended has no status. That is no failure, since its parent may well have sent the signal. */
const stateAfter = (status: unknown): Facts['state'] => (Number(status) > 0 ? 'failed' : 'ended');

/** Call it as the child starts. The result notes what is known of it, and gives its age in milliseconds. */
function noter(): (facts: Facts) => number {
  const [id, startMs, idleAtStartMs] = [newNoteId(), nowMs(), idleMs()];
  const startedAtMs = today().getTime();
  return (facts) => {
    const ageMs = nowMs() - startMs;
    const [elapsedNs, loopBusyNs] = [ageMs, Math.max(0, ageMs - idleMs() + idleAtStartMs)].map((ms) =>
      Math.round(1e6 * ms),
    );
    note({ type: 'child', id, ...facts, startedAtMs: facts.command && startedAtMs, elapsedNs, loopBusyNs });
    return ageMs;
  };
}

const noteCallerOf = callerNoters(noteOnce);

/** Takes the options that Node passes on to its own spawners, and notes who gave them and what they set. */
function meetCommand(options: unknown): MaskedCommand {
  const { args, cwd } = options as { args: unknown[]; cwd: unknown };
  const command = maskSecrets(args.map(String), typeof cwd === 'string' ? cwd : undefined);
  noteCallerOf(programOf(command));
  noteFfmpegLevers(args.map(String));
  return command;
}

function followSpawned(
  native: Addon,
  times: ChildTimes,
  child: ChildProcess,
  pid: number,
  command: MaskedCommand,
): void {
  native.sampleChild(pid);
  const pipes = [...child.stdio] as Pipes;
  for (const [descriptor, pipe] of pipes.entries())
    if (pipe) nameStream(pipe, `${programOf(command)}'s ${descriptor === 0 ? 'stdin' : `descriptor ${descriptor}`}`);
  const stage = attempt(() => followPipes(native, pipes, pid, command));
  const progress = attempt(() => followProgress(command, pipes));
  const [noteFacts, startMs] = [noter(), nowMs()];
  const noteNow = (news?: Pick<Facts, 'command' | 'stage' | 'state' | 'unread'>): number =>
    noteFacts({
      pid,
      cpuNs: time.cpuNs,
      cpuIsLowerBound: !time.isFinal,
      pipedBytes: sumBy(pipes, (pipe) => (pipe ? pipe.bytesRead + (pipe.bytesWritten || 0) : 0)),
      unread: pipes.flatMap((pipe, descriptor) => (isUnread(pipe) ? descriptor : [])),
      speed: progress?.speed,
      ...news,
    });
  let notedAtAgeMs = 0;
  const time: ChildTime = {
    pid,
    cpuNs: null,
    isFinal: false,
    onLook() {
      if (nowMs() - startMs > NOTE_GROWTH * notedAtAgeMs) notedAtAgeMs = noteNow();
    },
  };
  times.add(time);
  noteNow({ command, state: 'running', stage: stage && `${DOMAIN}:${stage}` });
  // A listener on the child itself would show, and the program could remove it.
  intercept(Reflect.get(child, '_handle') as object, 'onexit', (proceed, _, [status, signal]) => {
    if (stage !== undefined) stageUsers.set(stage, (stageUsers.get(stage) ?? 1) - 1);
    // A child that exited cleanly was not stuck on an unread pipe.
    const news = { state: stateAfter(status), ...(status === 0 && !signal && { unread: [] }) };
    attempt(() => (times.settle(), noteNow(news)));
    return proceed();
  });
}

export function followChildren(native: Addon): void {
  const times = new ChildTimes(native);
  // All three synchronous functions of node:child_process go through this one, however the program got hold of them.
  intercept(internalBinding('spawn_sync'), 'spawn', (proceed, _, [options]) => {
    adaptChildOptions(options);
    const noteFacts = noter();
    attempt(() => native.sampleChild(0));
    const result = proceed() as { pid?: number; status?: number | null; output?: (Buffer | null)[] | null };
    attempt(() => {
      const [{ pid, status }, cpuNs, command] = [result, times.takeNs(), meetCommand(options)];
      const [state, speed] = [stateAfter(status), lastSpeedIn(command, result.output ?? [])];
      if (pid) noteFacts({ pid, command, cpuNs, cpuIsLowerBound: false, state, pipedBytes: 0, speed });
    });
    return result;
  });

  // Loading node:child_process would slow every start, so we wait until the program makes its first child.
  const { subscribe, unsubscribe } = process.getBuiltinModule('node:diagnostics_channel');
  subscribe('child_process', function meetFirst(message) {
    unsubscribe('child_process', meetFirst);
    const prototype = Object.getPrototypeOf((message as { process: ChildProcess }).process) as object;
    intercept(prototype, 'spawn', (proceed, child: ChildProcess, [options]) => {
      adaptChildOptions(options);
      const result = proceed();
      attempt(() => child.pid && followSpawned(native, times, child, child.pid, meetCommand(options)));
      return result;
    });
  });
}
