// Puts what a command used into its recording.
import { closeSync, ftruncateSync, openSync, readSync, writeSync } from 'node:fs';
import { availableParallelism, release } from 'node:os';
import { writeNewFile } from '../../base/new-file.js';
import { maskSecrets } from '../../base/secrets.js';
import { encodeFileStart, encodeJsonBlock } from '../../protocol/encode-blocks.js';
import { BlockType, FORMAT_VERSION } from '../../protocol/format.js';
import type { Usage } from '../../protocol/notes.js';
import type { RunPosition } from '../../protocol/record-request.js';
import { BlockFile } from '../../recording/blocks.js';
import { peekCapture } from '../../recording/capture-file.js';
import { thisCpu } from '../../runtime/counters/cpu.js';

// Enough of a file's end to hold its end block.
const TAIL_BYTES = 256;

const entryOf = (usage: Usage): object => ({ type: 'usage', of: 'command', ...usage });

/** Adds it before the end block. False if the capture has none, or is a rolling one. */
export function addUsage(path: string, usage: Usage): boolean {
  const fd = openSync(path, 'r+');
  try {
    const file = peekCapture(path, fd);
    const offset = BlockFile.use(
      file,
      (blocks) => blocks.headersFromEnd(BlockType.end).next().value as number | undefined,
    );
    if (file.header.part || offset === undefined || file.size - offset > TAIL_BYTES) return false;
    const end = Buffer.alloc(file.size - offset);
    readSync(fd, end, 0, end.length, offset);
    const tail = Buffer.concat([encodeJsonBlock(BlockType.metadata, [entryOf(usage)]), end]);
    // The file grows first, so that a full disk leaves its end whole.
    const growth = tail.length - end.length;
    if (writeSync(fd, tail, end.length, growth, file.size) < growth) {
      ftruncateSync(fd, file.size);
      return false;
    }
    writeSync(fd, tail, 0, end.length, offset);
    return true;
  } finally {
    closeSync(fd);
  }
}

/** For a command that has just ended, and recorded nothing itself. */
export function writeUsageAlone(
  path: string,
  { command, pid, position }: { command: readonly string[]; pid: number; position: RunPosition },
  usage: Usage,
): void {
  const capture = {
    type: 'capture',
    version: FORMAT_VERSION,
    monotonicStartNs: String(process.hrtime.bigint() - BigInt(usage.elapsedNs)),
    process: {
      pid,
      command: maskSecrets(command),
      cpu: thisCpu().name,
      cores: availableParallelism(),
      arch: process.arch,
      kernel: release(),
      node: process.version,
      startedAt: new Date(Date.now() - usage.elapsedNs / 1e6).toISOString(),
      position,
    },
  };
  writeNewFile(path, [
    encodeFileStart(),
    encodeJsonBlock(BlockType.metadata, [capture, entryOf(usage)]),
    encodeJsonBlock(BlockType.end, { durationNs: usage.elapsedNs }),
  ]);
}
