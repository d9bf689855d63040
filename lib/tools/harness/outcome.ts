// What one row gave. Each is a file of its own, so that shards and resumed runs merge by sharing a folder.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import * as v from 'valibot';
import { FramescopeError, messageOf } from '../../base/errors.js';
import { filesIn } from '../../base/files.js';
import { replaceFile } from '../../base/new-file.js';
import { type MaskedCommand, maskStored } from '../../base/secrets.js';
import { type Matrix, PLATFORM, type Row } from './matrix.js';

const texts = v.array(v.string());

const outcomeSchema = v.object({
  platform: v.string(),
  status: v.picklist(['ok', 'failed', 'timeout']),
  command: texts,
  binaries: texts,
  /** The table's further columns. */
  figures: v.record(v.string(), v.nullable(v.union([v.number(), v.string()]))),
  error: v.string(),
  notes: texts,
  /** These two are relative to the table's folder. */
  archive: v.optional(v.string()),
  reports: v.optional(texts),
  counted: v.optional(texts),
  profile: v.optional(
    v.object({
      tool: v.string(),
      level: v.string(),
      report_format: v.string(),
      raw_dir: v.string(),
      run_count: v.number(),
      events: texts,
      ncu_options: texts,
      report_kinds: texts,
    }),
  ),
});

export type Outcome = v.InferOutput<typeof outcomeSchema> & { command: MaskedCommand };

export function folderOf(matrix: Matrix, row: Row): string {
  return join(matrix.folder, 'jobs', row.id);
}

export function saveOutcome(matrix: Matrix, row: Row, outcome: Outcome): void {
  replaceFile(join(folderOf(matrix, row), `${outcome.platform}.json`), JSON.stringify(outcome, null, 2));
}

/** One for each platform that has run the row. */
export function outcomesOf(matrix: Matrix, row: Row): Outcome[] {
  return (existsSync(folderOf(matrix, row)) ? filesIn(folderOf(matrix, row), ['.json']) : []).map((path) => {
    try {
      const outcome = v.parse(outcomeSchema, JSON.parse(readFileSync(path, 'utf8')));
      return { ...outcome, command: maskStored(outcome.command, matrix.rootDir) };
    } catch (error) {
      throw new FramescopeError(
        'recording-damaged',
        `${path} is damaged (${messageOf(error)}). Remove it, and that row runs again.`,
        { cause: error },
      );
    }
  });
}

/** Whether it has succeeded on this platform, with the binaries that it has now. */
export function isDone(matrix: Matrix, row: Row): boolean {
  return outcomesOf(matrix, row).some(
    ({ platform, status, binaries }) =>
      platform === PLATFORM && status === 'ok' && binaries.join() === row.binaries.join(),
  );
}
