// Most calls have the same labels as an earlier one, and can share its object.
import { type Labels, toLabels } from '../protocol/labels.js';

// A pool that fills with fewer hits than this is given up: its labels, such as timecodes, never repeat.
const MOST_POOLED = 16384;

function spells(text: string, bytes: Buffer, from: number, to: number): boolean {
  if (text.length !== to - from) return false;
  for (let at = from; at < to; at++) if (text.charCodeAt(at - from) !== bytes[at]) return false;
  return true;
}

export class LabelPool {
  /** By the hash of their bytes, so that a known text costs no string. */
  readonly #known = new Map<number, { text: string; labels: Labels }>();
  #hits = 0;

  constructor(readonly names: readonly string[]) {}

  /** The labels whose joined texts lie there. */
  at(bytes: Buffer, from: number, to: number): Labels {
    const isFull = this.#known.size >= MOST_POOLED;
    if (isFull && this.#hits < MOST_POOLED) return toLabels(this.names, bytes.toString('utf8', from, to));
    let hash = 0;
    for (let at = from; at < to; at++) hash = Math.imul(hash ^ bytes[at], 0x01000193);
    const known = this.#known.get(hash >> 2);
    if (known && spells(known.text, bytes, from, to)) {
      this.#hits++;
      return known.labels;
    }
    const text = bytes.toString('utf8', from, to);
    const labels = toLabels(this.names, text);
    // Only ASCII can be compared with bytes.
    if (text.length === to - from && !isFull) this.#known.set(hash >> 2, { text, labels });
    return labels;
  }
}
