import { type BigIntStats, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { sumBy } from '../../base/collections.js';

/** A job's output, which is a file or a folder of them, as it is now. */
export function listOutput(path: string): Map<string, BigIntStats> {
  const statsOf = (each: string): BigIntStats | undefined => statSync(each, { bigint: true, throwIfNoEntry: false });
  const paths = statsOf(path)?.isDirectory()
    ? readdirSync(path, { recursive: true, encoding: 'utf8' }).map((name) => join(path, name))
    : [path];
  return new Map(
    paths.flatMap((each) => {
      const stats = statsOf(each);
      return stats?.isFile() ? [[each, stats] as const] : [];
    }),
  );
}

/** The bytes in the files that were written since `before`. Null if none was. */
export function writtenBytes(path: string, before: Map<string, BigIntStats>): number | null {
  const written = [...listOutput(path)].filter(([name, { ctimeNs }]) => before.get(name)?.ctimeNs !== ctimeNs);
  return written.length === 0 ? null : sumBy(written, ([, { size }]) => Number(size));
}
