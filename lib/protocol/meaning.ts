// What a library's scope says about its own calls. It travels in the recording, so the reader knows no library.

/**
 * - `name` tells one call from the others, as a file does. So does `path`, which is a request's.
 * - `time` is a timecode. `input-time` is that of the picture which went in, where a codec gave out another.
 * - `kind`, `source` and `settings` make kinds of call, whose times are compared: "AVIF images from PNG with effort=4".
 * - Calls of another `class` or picture `type` cost something else as a matter of course, and are never compared.
 */
export const LABEL_ROLES = [
  'name',
  'path',
  'time',
  'input-time',
  'kind',
  'source',
  'settings',
  'class',
  'type',
  'detail',
] as const;
export type LabelRole = (typeof LABEL_ROLES)[number];

export interface Meaning {
  /** What people call one call, such as `request`. */
  noun?: string;
  /** By label, in their order. */
  roles?: Record<string, LabelRole>;
  /** The fields that say how large a call's work was. */
  sizes?: string[];
  /** Nobody has said that these calls are the program's frames, so a loop that they block is still stalled. */
  isIncidental?: boolean;
}

export const labelsWithRole = ({ roles = {} }: Meaning = {}, ...wanted: LabelRole[]): string[] =>
  Object.keys(roles).filter((label) => wanted.includes(roles[label]));
