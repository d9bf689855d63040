// The keys of a benchmark's YAML file. docs/bench.schema.json is generated from this.
import * as v from 'valibot';
import { LEVELS } from '../../protocol/levels.js';
import { TOOLS } from '../launch/programs.js';
import { REPORT_FORMATS } from '../profilers/adapter.js';

const described = <Schema extends v.GenericSchema>(
  schema: Schema,
  description: string,
): v.SchemaWithPipe<readonly [Schema, v.DescriptionAction<v.InferOutput<Schema>, string>]> =>
  v.pipe(schema, v.description<v.InferOutput<Schema>, string>(description));

const text = v.pipe(v.string(), v.nonEmpty());
const name = v.pipe(v.string(), v.regex(/^\w[\w.-]*$/, 'it must be letters, digits, _, . and -'));
const placeholder = v.pipe(v.string(), v.regex(/^[A-Za-z_]\w*$/, 'it must be letters, digits and _'));
const scalar = v.union([v.string(), v.number(), v.boolean()]);
const command = v.union([text, v.pipe(v.array(scalar), v.nonEmpty())]);

const shared = {
  inputs: v.optional(described(v.pipe(v.array(text), v.nonEmpty()), 'Each in turn is {input}.')),
  repeats: v.optional(
    described(v.pipe(v.number(), v.integer(), v.minValue(1)), 'How many times each combination runs. 1 by default.'),
  ),
  timeout: v.optional(
    described(v.pipe(v.number(), v.minValue(0.001), v.maxValue(2_000_000)), 'Seconds that one run may take.'),
  ),
};

const job = v.strictObject({
  name,
  command: described(command, 'Split into words first, and then filled in. No shell runs it.'),
  parameters: v.optional(
    described(
      v.record(placeholder, v.union([scalar, v.pipe(v.array(scalar), v.nonEmpty())])),
      'Every combination of these runs.',
    ),
  ),
  output: v.optional(described(text, 'The file whose size is output_size. {job_dir}/output by default.')),
  env: v.optional(v.record(placeholder, scalar)),
  ...shared,
});

const profiler = v.strictObject({
  enabled: v.optional(v.boolean()),
  command: v.optional(described(command, "Goes before the job's command. It writes its report to {profile_path}.")),
  tool: v.optional(v.picklist(TOOLS)),
  level: v.optional(v.picklist(LEVELS)),
  report_format: v.optional(v.picklist(REPORT_FORMATS)),
  apply_to: v.optional(described(v.array(text), 'The names of the jobs to profile. All by default.')),
});

export const configSchema = v.strictObject({
  tag: v.optional(described(name, "Names this benchmark's results. The file's name by default.")),
  paths: v.optional(
    v.strictObject({ root_dir: v.optional(text), out_dir: v.optional(text), profile_dir: v.optional(text) }),
  ),
  binaries: v.optional(
    described(
      v.record(placeholder, v.record(placeholder, text)),
      'By platform, such as linux_x86_64 or linux_aarch64. Each name is a placeholder.',
    ),
  ),
  profiler: v.optional(profiler),
  ...shared,
  jobs: v.pipe(v.array(job), v.nonEmpty()),
});

export type Config = v.InferOutput<typeof configSchema>;
export type Job = Config['jobs'][number];

/** Every key of any mapping, for suggestions. */
export const KEYS = [configSchema, configSchema.entries.paths.wrapped, job, profiler].flatMap(({ entries }) =>
  Object.keys(entries),
);
