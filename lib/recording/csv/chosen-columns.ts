// `--columns`: which columns of another program's log are our frame, our elapsed and so on.
import { invalid, shown } from '../../base/checks.js';
import { FIXED_COLUMNS } from '../model.js';

/** Powers of ten to nanoseconds. */
const UNITS: [RegExp, number][] = [
  [/^(ns|nsecs?|nanos(econds?)?)$/, 0],
  // Windows-1252's µ is unreadable as UTF-8.
  [/^([uµμ\ufffd]s(ecs?)?|micros(econds?)?)$/, 3],
  [/^(ms|msecs?|millis(econds?)?)$/, 6],
  [/^(s|secs?|seconds?)$/, 9],
];
const TIMES = ['elapsed', 'start'];

export const exponentOf = (unit: string): number | undefined => UNITS.find(([pattern]) => pattern.test(unit))?.[1];

export interface ChosenColumn {
  /** One of our fixed columns. */
  role: string;
  /** As the file's header has it. */
  name: string;
  exponent: number;
}

function toChosen(pair: string): ChosenColumn {
  const [, role = '', name = ''] = /^\s*(\w+)\s*=\s*(.*\S)\s*$/.exec(pair) ?? [];
  if (!FIXED_COLUMNS.includes(role))
    throw invalid(
      `columns takes pairs such as frame=POC,elapsed=frametime:ms, and ${shown(pair)} is not one. Left of = can stand: ${FIXED_COLUMNS.join(', ')}.`,
    );
  if (!TIMES.includes(role)) return { role, name, exponent: 0 };
  const [, stem = name, unit = ''] = /^(.*):(\S+)$/.exec(name) ?? [];
  const exponent = exponentOf((unit || (/[ _([]([^ _([]+?)[)\]]?$/.exec(name)?.[1] ?? '')).toLowerCase());
  if (exponent === undefined)
    throw invalid(
      `The unit of the column ${shown(stem)} is unknown. Add :ns, :us, :ms or :s, as in ${role}=${stem}:ms.`,
    );
  return { role, name: stem, exponent };
}

export function parseColumns(text: string): ChosenColumn[] {
  // A comma may also be part of a name.
  const chosen = text.split(/,(?=\s*\w+\s*=)/).map(toChosen);
  const repeats = (values: string[]): boolean => new Set(values).size < values.length;
  if (repeats(chosen.map(({ role }) => role)) || repeats(chosen.map(({ name }) => name.toLowerCase())))
    throw invalid(`columns names a column twice in ${shown(text)}. Name each once.`);
  return chosen;
}
