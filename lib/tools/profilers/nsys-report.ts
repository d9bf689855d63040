// Queries a report of Nsight Systems, through its SQLite export.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { requireLazily } from '../../base/package.js';
import { askOrFail } from '../launch/programs.js';

/** Gives no rows if one of the tables is missing, as it is when nothing of its kind was gathered. */
export type Query = <Row>(tables: string[], sql: string) => Row[];

export function querySqlite<T>(path: string, use: (query: Query) => T): T {
  const { Database } = requireLazily('#sqlite') as typeof import('node-sqlite3-wasm');
  const database = new Database(path, { readOnly: true });
  try {
    const present = new Set(
      database.all("select name from sqlite_master where type = 'table'").map(({ name }) => name),
    );
    return use(<Row>(tables: string[], sql: string) =>
      tables.every((table) => present.has(table)) ? (database.all(sql) as Row[]) : [],
    );
  } finally {
    database.close();
  }
}

export function queryReport<T>(report: string, use: (query: Query) => T, nsys = 'nsys'): T {
  const scratch = mkdtempSync(join(tmpdir(), 'framescope-'));
  try {
    const exported = join(scratch, 'report.sqlite');
    askOrFail([nsys, 'export', '--type=sqlite', '--quiet=true', `--output=${exported}`, report]);
    return querySqlite(exported, use);
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}

/** nsys reads % in an output's name as the start of a pattern. */
export function literalOutput(path: string): string {
  return path.replaceAll('%', '%%');
}

export interface NsysFigures {
  /** From the start of the collection to its end, without the time that nsys takes to write its report. */
  durationNs: number | null;
  osrtTotalMs: number | null;
  topFunction: string | null;
}

export function figuresOf(query: Query): NsysFigures {
  // eslint-disable-next-line @typescript-eslint/no-unnecessary-type-parameters -- the SQL decides the type
  const one = <Value>(table: string, sql: string): Value | null =>
    query<{ value: Value | null }>([table], sql).at(0)?.value ?? null;
  return {
    durationNs: one('ANALYSIS_DETAILS', 'select max(duration) * 1.0 as value from ANALYSIS_DETAILS'),
    osrtTotalMs: one('OSRT_API', 'select sum(end - start) / 1e6 as value from OSRT_API'),
    topFunction: one(
      'SAMPLING_CALLCHAINS',
      `select name.value as value from SAMPLING_CALLCHAINS as frame join StringIds as name on name.id = frame.symbol
       where frame.stackDepth = 0 group by name.value order by count(*) desc, name.value limit 1`,
    ),
  };
}
