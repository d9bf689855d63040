// Encodes the terms of `pmu/event=0x3c,umask=1/` as the PMU's formats in sysfs direct.
import { shown, suggestion } from '../../base/checks.js';
import type { Counter } from '../../protocol/events.js';
import { eventNamesOf, formatsOf, type Pmu, termsOfEvent } from './pmus.js';

type Words = Record<'config' | 'config1' | 'config2', bigint>;

function place(words: Words, term: string, format: string, value: bigint): void {
  const [word, ranges = ''] = format.split(':');
  if (word !== 'config' && word !== 'config1' && word !== 'config2')
    throw new SyntaxError(`${term} goes into ${word}, which framescope cannot set.`);
  let rest = value;
  for (const range of ranges.split(',')) {
    const [low, high = low] = range.split('-').map(BigInt);
    const mask = (1n << (high - low + 1n)) - 1n;
    words[word] = (words[word] & ~(mask << low)) | ((rest & mask) << low);
    rest >>= high - low + 1n;
  }
  if (rest !== 0n) throw new SyntaxError(`${value} is too large for ${term}, which has the bits ${format}.`);
}

/** Throws a SyntaxError that names the wrong term. */
export function encodeTerms(pmu: Pmu, text: string): Counter {
  const formats = formatsOf(pmu);
  const words: Words = { config: 0n, config1: 0n, config2: 0n };
  const terms = text.split(',').flatMap((term) => (termsOfEvent(pmu, term.trim()) ?? term).split(','));
  for (const term of terms.map((each) => each.trim())) {
    const [, name = term, value = '1'] =
      /^(\w*) *= *(.*)$/.exec(term.replace(/^r(?:0x)?([\da-f]+)$/i, 'config=0x$1')) ?? [];
    // To perf, the term `name` is only a label.
    if (name === 'name') continue;
    const format = formats.get(name);
    if (format === undefined) {
      throw new SyntaxError(
        `${pmu.name} has no term or event ${shown(name)}.${suggestion(name, [...formats.keys(), ...eventNamesOf(pmu)])}`,
      );
    }
    if (!/^(0x[\da-f]+|\d+)$/i.test(value)) throw new SyntaxError(`${name} needs a number, not ${shown(value)}.`);
    place(words, name, format, BigInt(value));
  }
  return { type: pmu.type, ...words };
}
