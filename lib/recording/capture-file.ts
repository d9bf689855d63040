import { FramescopeError, messageOf } from '../base/errors.js';
import { type Block, BlockType, damaged, readBlocks } from './blocks.js';
import { Cursor } from './cursor.js';
import { type Entry, type EntryOf, parseEntries } from './metadata.js';
import type { Warning } from './model.js';
import { TIMED_FIELDS } from './timed-calls.js';

/** One thread's calls of one kind to one scope, still encoded. */
export interface Series {
  entry: EntryOf<'series'>;
  declaration: EntryOf<'scope'>['declaration'];
  /** The name of the device that it ran on. */
  device?: string;
  fields: string[];
  tally?: EntryOf<'tally'>;
  blocks: Block[];
  length: number;
}

export interface CaptureFile {
  path: string;
  header: EntryOf<'capture'>;
  scopes: Map<number, EntryOf<'scope'>>;
  series: Series[];
  threads: Map<number, EntryOf<'thread'>>;
  childCpuNs?: number;
  warnings: Warning[];
  isComplete: boolean;
}

function lookUp<T>(map: Map<number, T>, id: number, what: string): T {
  const found = map.get(id);
  if (found === undefined) throw new RangeError(`it refers to ${what} ${id}, which was never described`);
  return found;
}

class Contents {
  header: EntryOf<'capture'> | undefined;
  readonly scopes = new Map<number, EntryOf<'scope'>>();
  readonly series = new Map<number, Series>();
  readonly threads = new Map<number, EntryOf<'thread'>>();
  readonly warnings: Warning[] = [];
  childCpuNs: number | undefined;
  isComplete = false;

  add(block: Block): void {
    if (this.isComplete) throw new RangeError('there is more after its last block');
    if (block.type === BlockType.calls) {
      this.#addCalls(block);
    } else if (block.type === BlockType.metadata) {
      const entries = parseEntries(block.payload);
      for (const entry of entries) this.#addEntry(entry);
      for (const entry of entries) if (entry.type === 'series') lookUp(this.threads, entry.thread, 'thread');
    } else if (block.type === BlockType.end) {
      this.isComplete = true;
    } else {
      throw new RangeError(`there is no block type ${block.type}`);
    }
  }

  #addCalls(block: Block): void {
    const cursor = new Cursor(block.payload);
    const series = lookUp(this.series, cursor.varint(), 'series');
    const count = cursor.varint();
    const leastBytesPerCall = 3 + series.entry.events.length + 8 * series.fields.length;
    if (count * leastBytesPerCall > block.payload.length) throw new RangeError('a block is too short for its calls');
    series.blocks.push(block);
    series.length += count;
  }

  #addEntry(entry: Entry): void {
    switch (entry.type) {
      case 'capture':
        this.header = entry;
        break;
      case 'scope':
        this.scopes.set(entry.id, entry);
        break;
      case 'series': {
        const { declaration } = lookUp(this.scopes, entry.scope, 'scope');
        const fields = {
          sync: declaration.fields,
          async: declaration.fields,
          timed: TIMED_FIELDS,
          mark: [],
          stage: [],
        }[entry.kind];
        const device = entry.device === 0 ? undefined : lookUp(this.scopes, entry.device, 'device').declaration.name;
        this.series.set(entry.id, { entry, declaration, device, fields, blocks: [], length: 0 });
        break;
      }
      case 'tally':
        lookUp(this.series, entry.series, 'series').tally = entry;
        break;
      case 'thread':
        this.threads.set(entry.id, entry);
        break;
      case 'children':
        this.childCpuNs = entry.cpuNs;
        break;
      case 'warning':
        this.warnings.push({ code: entry.code, message: entry.message });
    }
  }
}

/** Checks a file and reads its metadata. Its calls are only counted. */
export function parseCaptureFile(path: string, bytes: Buffer): CaptureFile {
  const contents = new Contents();
  for (const block of readBlocks(path, bytes)) {
    try {
      contents.add(block);
    } catch (error) {
      throw damaged(path, block.offset, messageOf(error));
    }
  }
  const { header, scopes, series, threads, childCpuNs, warnings, isComplete } = contents;
  if (!header)
    throw new FramescopeError(
      'recording-empty',
      `${path} is cut off before its first block, and holds nothing. Record it again.`,
    );
  if (!isComplete) {
    warnings.push({
      code: 'truncated',
      message: `${path} is cut off, and was read up to its last whole block. Its program was killed or is still running, the disk was full, or the copy is partial.`,
    });
  }
  return { path, header, scopes, series: [...series.values()], threads, childCpuNs, warnings, isComplete };
}
