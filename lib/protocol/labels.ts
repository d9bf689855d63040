// Text that says what a call is. native/producer/label_table.h has the same limits.

export const MAX_LABELS = 8;
export const MAX_LABEL_BYTES = 252;

/** By name. One that was not set is absent. */
export type Labels = Readonly<Record<string, string>>;

/** Several texts travel as one, with this between them. */
export const SEPARATOR = '\0';

export function toLabels(names: readonly string[], joined: string): Labels {
  const labels: Record<string, string> = {};
  for (let index = 0, from = 0; index < names.length && from < joined.length; index++) {
    const found = joined.indexOf(SEPARATOR, from);
    const to = found < 0 ? joined.length : found;
    // Assigning to `__proto__` would not make a property.
    if (to > from && names[index] === '__proto__')
      Object.defineProperty(labels, names[index], { value: joined.slice(from, to), enumerable: true });
    else if (to > from) labels[names[index]] = joined.slice(from, to);
    from = to + 1;
  }
  return labels;
}

/** A label's name where it stands beside events and fields. */
export const labelColumn = (name: string): string => `label:${name}`;

export const labelOfColumn = (column: string): string | undefined => /^label:(.+)$/s.exec(column)?.[1];

/** A frame's labels as people would say them, such as `upload-61.heic`. */
export const labelWords = (labels: Labels): string => Object.values(labels).join(' ');
