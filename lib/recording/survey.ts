// The first walk through a capture file. It checks every block, reads the metadata, counts the records, and
// cuts the file into pieces for later walks. It decodes only what those walks must know beforehand.
import { getOrAdd } from '../base/collections.js';
import { CAUSES } from '../protocol/causes.js';
import { BlockType, FIRST_BLOCK } from '../protocol/format.js';
import { BlockFile, type ByteRange, damaged, WRONG_CHECKSUM } from './blocks.js';
import type { Capture, CaptureFile } from './capture-file.js';
import type { Cursor } from './cursor.js';
import { decodeParcel, RecordColumns, type RecordTarget } from './decode-records.js';
import { FileContents, type Series, targetFor } from './file-contents.js';
import { readEnd } from './file-index.js';
import { GROWTH_READERS } from './growth-blocks.js';
import { checkHeldRecords } from './limits.js';
import { rawEntries } from './metadata.js';
import type { Stall } from './model.js';
import { forEachParcel, type Parcel, parcelBlockType } from './parcels.js';
import { RunningTotals } from './version1.js';
import { stallOfVersion2 } from './version2.js';
import { type Bounds, holdsCall, reachesInto } from './window.js';

const PIECE_RECORDS = 1 << 16;
const LEAST_RECORD_BYTES = 3;

/** Blocks that are always read together. */
export interface Piece extends ByteRange {
  part: CaptureFile;
  /** How many records each series has in it, inside the window or not. */
  counts: Map<Series, number>;
  records: number;
  /** About when its last records began. */
  lastNs: number;
  /** The latest end of any call on shared counters, in it or before it. */
  horizonNs: number;
}

/** A call on shared counters that began before the horizon of an earlier piece, whose calls must know of it. */
export interface LongCall {
  series: Series;
  /** The index of the piece that holds it. */
  piece: number;
  call: number;
  start: number;
  elapsed: number;
  counts: { name: string; value: number; origin: number; estimate: number }[];
}

/** Records that other records' meaning depends on, so they are held from the survey on. */
export interface HeldRecords {
  /** Pauses: when each began, its length, and the scope that was open when it was told of. */
  pauses: Map<Series, { start: number[]; elapsed: number[]; parent: number[] }>;
  /** By a collector's series: its thread's pauses before this time are all known. */
  pausesKnownUntil: Map<Series, number>;
  /** On the file's own clock. */
  stalls: (Omit<Stall, 'run' | 'pass' | 'thread'> & { series: Series })[];
  /** By the device's id in the file. */
  syncPoints: Map<number, { deviceNs: number; hostNs: number }[]>;
}

export interface SurveyedFile extends Capture, HeldRecords {
  contents: FileContents;
  pieces: Piece[];
  longCalls: LongCall[];
  /** For each part, its end block, if it has one. */
  ends: (ReturnType<typeof readEnd> | undefined)[];
  /** For each part, the time until which it holds calls. */
  heldUntilNs: number[];
  /** The parts that were read only up to a damaged block, with its offset. */
  damage: Map<CaptureFile, number>;
}

export interface SurveyOptions {
  /** On the file's own clock. */
  bounds?: Bounds;
  /** By part. */
  ranges?: ByteRange[][];
  /** For a caller that wants only the metadata, the stacks and the totals. */
  skipsRecords?: boolean;
  /** Counts through all the parts. */
  onOffset?: (offset: number) => void;
}

/** Columns to decode one parcel into, used again for the next. */
class Scratch {
  #records = new RecordColumns(0);
  #values: Float64Array[] = [];
  readonly #targets = new Map<Series, RecordTarget>();

  constructor(readonly version: number) {}

  decode(payload: Cursor, parcel: Parcel, series: Series): RecordTarget {
    if (this.#records.length < parcel.count) {
      this.#records = new RecordColumns(2 * parcel.count);
      this.#values = [];
      this.#targets.clear();
    }
    const target = this.#targets.get(series) ?? this.#newTarget(series);
    target.row = 0;
    target.records.parent?.fill(0, 0, parcel.count);
    for (const { column } of target.events) column?.estimates?.fill(0, 0, parcel.count);
    decodeParcel(payload, parcel, target);
    return target;
  }

  #newTarget(series: Series): RecordTarget {
    let used = 0;
    const next = (): Float64Array => (this.#values[used++] ??= new Float64Array(this.#records.length));
    const columns = { event: () => ({ values: next() }), origins: next, field: next };
    const target = targetFor(series, this.version, this.#records, columns);
    this.#targets.set(series, target);
    return target;
  }
}

class Survey {
  readonly result: SurveyedFile;
  readonly #scratch: Scratch;
  readonly #totals: RunningTotals | undefined;
  #piece: Piece | undefined;
  #isPieceNeeded = false;
  #latestNs = 0;
  #horizonNs = -Infinity;
  #held = 0;
  #earlierRoundNs = 0;
  #partIndex = 0;
  #earlierBytes = 0;
  #lastMetadataOffset = FIRST_BLOCK;

  constructor(
    file: Capture,
    readonly options: SurveyOptions,
  ) {
    this.result = {
      ...file,
      contents: new FileContents(file.version),
      pieces: [],
      longCalls: [],
      pauses: new Map(),
      pausesKnownUntil: new Map(),
      stalls: [],
      syncPoints: new Map(),
      ends: [],
      heldUntilNs: [],
      damage: new Map(),
    };
    this.#scratch = new Scratch(file.version);
    this.#totals = file.version === 1 ? new RunningTotals(this.result.contents, options.bounds) : undefined;
  }

  run(): void {
    for (const [index, part] of this.result.parts.entries()) {
      this.#partIndex = index;
      this.result.ends.push(undefined);
      this.result.heldUntilNs.push(part.header.part?.fromNs ?? 0);
      const damagedAt = BlockFile.use(part, (file) => this.#walk(file, this.options.ranges?.[index]));
      if (damagedAt !== undefined) {
        // Each part of a rolling capture stands alone, so the others lose nothing by it.
        if (!this.result.parts.some(({ path }) => path !== part.path))
          throw damaged(part.path, damagedAt, WRONG_CHECKSUM);
        this.result.damage.set(part, damagedAt);
        // A large round has several batches, so the part's last round may have lost some.
        if (this.result.heldUntilNs[index] >= (this.result.parts.at(index + 1)?.header.part?.fromNs ?? Infinity))
          this.result.heldUntilNs[index] = this.#earlierRoundNs;
      }
      this.#earlierBytes += part.size;
    }
    try {
      this.#totals?.finish();
    } catch (error) {
      throw damaged(this.result.path, this.#lastMetadataOffset, error);
    }
  }

  /** Returns where the file is damaged, if it is. */
  #walk(file: BlockFile, ranges = [{ from: FIRST_BLOCK, to: file.size }]): number | undefined {
    for (const range of ranges) {
      const damagedAt = file.walkUntilDamage(range, true, this.#addBlock);
      this.#closePiece();
      if (damagedAt !== undefined) return damagedAt;
    }
    return undefined;
  }

  readonly #addBlock = (type: number, payload: Cursor, offset: number, endOffset: number): void => {
    const { contents, version, parts, ends, heldUntilNs } = this.result;
    const readGrowth = GROWTH_READERS.get(type);
    // Blocks of stacks and totals come before the calls of their round, so only a batch tells how far those reach.
    if (type === BlockType.batch && payload.peekVarint() !== heldUntilNs[this.#partIndex])
      [this.#earlierRoundNs, heldUntilNs[this.#partIndex]] = [heldUntilNs[this.#partIndex], payload.peekVarint()];
    if (type === parcelBlockType(version)) {
      if (this.options.skipsRecords) return;
      const piece = (this.#piece ??= {
        part: parts[this.#partIndex],
        from: offset,
        to: 0,
        counts: new Map(),
        records: 0,
        lastNs: 0,
        horizonNs: 0,
      });
      forEachParcel(payload, version, (parcel) => this.#addParcel(piece, payload, parcel));
      piece.to = endOffset;
      if (piece.records >= PIECE_RECORDS) this.#closePiece();
    } else if (type === BlockType.metadata) {
      this.#lastMetadataOffset = offset;
      if (this.#totals) this.#totals.add(payload.text(), this.#latestNs);
      else contents.add(rawEntries(payload.json()));
    } else if (readGrowth) {
      readGrowth(payload, contents, this.options.bounds);
    } else if (type !== BlockType.end && type !== BlockType.index) {
      contents.unknown.add(`blocks of type ${type}`);
      return;
    }
    if (ends[this.#partIndex]) throw new RangeError('there is more after its last block');
    if (type !== BlockType.end) return;
    const end = readEnd(payload);
    [ends[this.#partIndex], heldUntilNs[this.#partIndex]] = [end, end.durationNs];
  };

  #closePiece(): void {
    const piece = this.#piece;
    if (!piece) return;
    if (this.#isPieceNeeded) this.result.pieces.push({ ...piece, lastNs: this.#latestNs, horizonNs: this.#horizonNs });
    [this.#piece, this.#isPieceNeeded] = [undefined, false];
    this.options.onOffset?.(this.#earlierBytes + piece.to);
  }

  #addParcel(piece: Piece, payload: Cursor, parcel: Parcel): void {
    const series = this.result.contents.seriesOf(parcel.series);
    if (!series) return;
    const { entry, declaration } = series;
    if (parcel.count * LEAST_RECORD_BYTES > parcel.end - payload.position)
      throw new RangeError('a block is too short for its records');
    this.#latestNs = Math.max(this.#latestNs, parcel.firstStartNs);
    if (['pauses', 'stalls', 'device'].includes(declaration.kind)) {
      this.#hold(series, this.#scratch.decode(payload, parcel, series));
      return;
    }
    piece.counts.set(series, (piece.counts.get(series) ?? 0) + parcel.count);
    piece.records += parcel.count;
    const { bounds } = this.options;
    const decoded = (bounds ?? entry.origins) && this.#scratch.decode(payload, parcel, series);
    if (decoded && bounds) {
      this.#countInside(series, decoded, bounds);
    } else {
      series.records += parcel.count;
      this.#isPieceNeeded = true;
    }
    if (decoded && entry.origins) this.#findLongCalls(series, decoded);
  }

  #countInside(series: Series, { records: { start, elapsed }, row: count }: RecordTarget, bounds: Bounds): void {
    const isStage = series.entry.kind === 'stage';
    for (let row = 0; row < count; row++) {
      const reaches = reachesInto(bounds, start[row], start[row] + elapsed[row]);
      const isCounted = isStage ? reaches : holdsCall(bounds, start[row], elapsed[row]);
      if (isCounted) series.records++;
      this.#isPieceNeeded ||= reaches || isCounted;
    }
  }

  #findLongCalls(series: Series, { records: { call, start, elapsed }, row: count, events }: RecordTarget): void {
    const { pieces, longCalls } = this.result;
    const earlierHorizonNs = pieces.at(-1)?.horizonNs ?? -Infinity;
    for (let row = 0; row < count; row++) {
      this.#horizonNs = Math.max(this.#horizonNs, start[row] + elapsed[row]);
      if (start[row] >= earlierHorizonNs) continue;
      const counts = events.flatMap(({ name, column, origins }) =>
        column && origins
          ? { name, value: column.values[row], origin: origins[row], estimate: column.estimates?.[row] ?? 0 }
          : [],
      );
      longCalls.push({
        series,
        piece: pieces.length,
        call: call[row],
        start: start[row],
        elapsed: elapsed[row],
        counts,
      });
      this.#isPieceNeeded = true;
    }
  }

  #hold(series: Series, { records: { key, start, parent }, row: count, fields }: RecordTarget): void {
    const { pauses, pausesKnownUntil, stalls, syncPoints, path } = this.result;
    const sinceNs = this.options.bounds?.sinceNs ?? -Infinity;
    for (let row = 0; row < count; row++) {
      if (series.declaration.kind === 'device') {
        getOrAdd(syncPoints, series.entry.scope, () => []).push({ deviceNs: key[row], hostNs: start[row] });
      } else if (series.entry.kind === 'mark') {
        pausesKnownUntil.set(series, start[row]);
        continue;
      } else if (series.declaration.kind === 'stalls') {
        const [sinceRecordNs, elapsed, ...rest] = fields.map((values) => values[row]);
        const [cause, keptWaiting, isFirst, inSpansNs] = rest.length > 0 ? rest : stallOfVersion2(key[row]);
        const stall = {
          series,
          start: start[row] + sinceRecordNs,
          elapsed,
          cause: CAUSES.at(cause) ?? 'unknown',
          keptWaiting: keptWaiting !== 0,
          isFirst: isFirst !== 0,
          inSpansNs,
        };
        const { bounds } = this.options;
        if (stall.elapsed > 0 && (!bounds || reachesInto(bounds, stall.start, stall.start + stall.elapsed)))
          stalls.push(stall);
      } else if (start[row] >= sinceNs) {
        const own = getOrAdd(pauses, series, () => ({ start: [], elapsed: [], parent: [] }));
        // The record's own time is when the pause was told of.
        own.start.push(start[row] + fields[0][row]);
        own.elapsed.push(fields[1][row]);
        own.parent.push(parent?.[row] ?? 0);
      }
      checkHeldRecords(path, ++this.#held, 'pauses, stalls and sync points');
    }
  }
}

export function surveyFile(file: Capture, options: SurveyOptions = {}): SurveyedFile {
  const survey = new Survey(file, options);
  survey.run();
  return survey.result;
}
