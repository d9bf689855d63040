// What the results call a row's input and parameters. They show no more of a value than the masked command does.
import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { getOrAdd } from '../../base/collections.js';
import { MASK } from '../../base/masking/shapes.js';
import { isSecretName, isSettingName } from '../../base/masking/vocabulary.js';
import { maskByShape } from '../../base/secrets.js';

/** A value of a job's input or of one of its parameters. */
export interface Choice {
  name: string;
  value: string;
  /** Its place in the file's list, from 1. */
  number: number;
}

const maskAlone = (name: string, value: string): string => maskByShape(['job', `--${name}`, value])[2];

/** The labels of one job. */
export class Labels {
  readonly #harmless = new Map<string, boolean>();

  /** `templates` is the text of all that the job fills in. */
  constructor(
    readonly templates: string,
    readonly rootDir: string,
  ) {}

  /** `wordsOf` gives a row's command with that value in it. The answer is the same on every machine, since ids rest on it. */
  isHarmless({ name, value }: Choice, wordsOf: () => string[]): boolean {
    return getOrAdd(this.#harmless, `${name}=${value}`, () => {
      const isHarmlessAlone = maskAlone(name, value) === value;
      // A parameter that the job is not given is only a caption. An input may be another job's.
      if (!this.templates.includes(`{${name}}`)) return isHarmlessAlone || (name !== 'input' && !value.includes('://'));
      if (isSecretName(name) || (isSettingName(name) && isHarmlessAlone)) return isHarmlessAlone;
      const [given, shown] = [wordsOf(), maskByShape(wordsOf())].map(
        (words) => words.join('\0').split(value).length - 1,
      );
      // A secret may also be a part of a file's name, where it is not masked.
      return shown > 0 && (shown >= given || isHarmlessAlone);
    });
  }

  /** For a value that is not harmless by its looks. The number tells its rows from those of the others. */
  masked({ value, number }: Choice): string {
    if (existsSync(resolve(this.rootDir, value))) return value;
    const alone = maskAlone('value', value);
    return `${alone === value ? MASK : alone} (${number})`;
  }
}
