// What a trial is, and how the answers beside the programs are read.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import * as v from 'valibot';
import { parse } from 'yaml';

const words = v.optional(v.array(v.string()), []);
const variables = v.optional(v.record(v.string(), v.string()), {});
const pattern = v.pipe(
  v.string(),
  v.transform((source) => new RegExp(source, 'i')),
);
const statements = v.optional(v.record(v.string(), pattern), {});

const TRIAL = v.pipe(
  v.strictObject({
    name: v.pipe(v.string(), v.regex(/^[a-z\d-]+$/)),
    node: v.optional(v.number()),
    nodeFlags: words,
    args: words,
    env: variables,
    wrap: words,
    flags: words,
    reportFlags: v.optional(v.array(v.string())),
    healthy: v.optional(v.string()),
    twin: v.optional(
      v.strictObject({
        args: v.optional(v.array(v.string())),
        env: variables,
        lowers: v.string(),
        follows: v.optional(v.boolean()),
      }),
    ),
    names: statements,
    may: statements,
    never: statements,
  }),
  v.check(
    ({ healthy, twin, names }) => !healthy === Boolean(twin) && !healthy === Object.keys(names).length > 0,
    'a trial is either healthy, or has a twin and names',
  ),
);

/** @typedef {v.InferOutput<typeof TRIAL> & { program: string }} Trial */

/**
 * @param {string} folder each NAME.yaml in it lists the trials of NAME.mjs
 * @returns {Trial[]}
 */
export function readTrials(folder) {
  const files = readdirSync(folder).filter((file) => file.endsWith('.yaml'));
  return files.sort().flatMap((file) => {
    const path = join(folder, file);
    const { success, output, issues } = v.safeParse(v.array(TRIAL), parse(readFileSync(path, 'utf8'), { merge: true }));
    if (!success) throw new Error(`${path}:\n${v.summarize(issues)}`);
    return output.map((trial) => ({ ...trial, program: path.replace(/yaml$/, 'mjs') }));
  });
}
