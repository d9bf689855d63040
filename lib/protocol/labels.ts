// Text that says what a call is. native/producer/label_table.h has the same limits.

export const MAX_LABELS = 8;
export const MAX_LABEL_BYTES = 252;

/** By name. One that was not set is absent. */
export type Labels = Readonly<Record<string, string>>;

/** Several texts travel as one, with this between them. */
export const SEPARATOR = '\0';

export function toLabels(names: readonly string[], joined: string): Labels {
  const texts = joined.split(SEPARATOR);
  return Object.fromEntries(names.flatMap((name, index) => (texts[index] ? [[name, texts[index]]] : [])));
}

/** A label's name where it stands beside events and fields. */
export const labelColumn = (name: string): string => `label:${name}`;

export const labelOfColumn = (column: string): string | undefined => /^label:(.+)$/s.exec(column)?.[1];

/** What people call the frame that has them, such as `upload-61.heic`. */
export const labelWords = (labels: Labels): string => Object.values(labels).join(' ');
