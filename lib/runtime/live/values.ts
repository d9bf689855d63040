// Turns the addon's samples into objects, which take several times their memory.
import { toLabels } from '../../protocol/labels.js';
import { SampleLayout } from '../../protocol/live.js';
import { NUMBER_ID, SIGNED_ID, UNSIGNED_ID } from '../../protocol/mailbox.js';
import type { Metric, MetricValue } from './metric.js';

// About 15 MB of objects.
const MOST_HELD = 100_000;

export const countOf = (samples: ArrayBuffer): number => samples.byteLength / SampleLayout.bytes;

function frameAt(view: DataView, sample: number): MetricValue['frame'] {
  const [type, at] = [view.getUint8(sample + SampleLayout.keyType), sample + SampleLayout.key];
  if (type === NUMBER_ID) return view.getFloat64(at, true);
  if (type !== SIGNED_ID && type !== UNSIGNED_ID) return null;
  if (view.getUint32(at + 4, true) === 0) return view.getUint32(at, true);
  const id = type === SIGNED_ID ? view.getBigInt64(at, true) : view.getBigUint64(at, true);
  return Number.isSafeInteger(Number(id)) ? Number(id) : String(id);
}

/** `texts` has one string for each sample, with its labels joined. */
interface SampleLabels {
  names: readonly string[];
  texts: string[];
}

function toValues(samples: ArrayBuffer, labels: SampleLabels | undefined): MetricValue[] {
  const [view, values] = [new DataView(samples), [] as MetricValue[]];
  for (let at = 0; at < samples.byteLength; at += SampleLayout.bytes) {
    const timestampNs = view.getFloat64(at + SampleLayout.timestampNs, true);
    values.push({
      timestampNs: Number.isNaN(timestampNs) ? null : timestampNs,
      value: view.getFloat64(at + SampleLayout.value, true),
      frame: frameAt(view, at),
      parentUid: view.getUint16(at + SampleLayout.parent, true) || null,
      executionId: view.getInt32(at + SampleLayout.executionId, true),
    });
  }
  labels?.texts.forEach((joined, index) => (values[index].labels = toLabels(labels.names, joined)));
  return values;
}

/** Gives one reading's metrics their values. Past a limit, each list is made when it is asked for, and few are held. */
export class ValueLists {
  #made = 0;
  /** The lists that were asked for, oldest first. */
  readonly #held = new Map<ArrayBuffer, MetricValue[]>();
  #heldValues = 0;

  attach(metric: Metric, samples: ArrayBuffer, labels: SampleLabels | undefined): void {
    this.#made += countOf(samples);
    if (this.#made <= MOST_HELD) {
      metric.values = toValues(samples, labels);
      return;
    }
    Object.defineProperty(metric, 'values', {
      get: () => this.#held.get(samples) ?? this.#hold(samples, labels),
      set: (value: unknown) => Object.defineProperty(metric, 'values', { value, writable: true }),
    });
  }

  #hold(samples: ArrayBuffer, labels: SampleLabels | undefined): MetricValue[] {
    // A loop may go through a few long lists side by side.
    const leastLists = 3;
    for (const [oldest] of this.#held) {
      if (this.#heldValues <= MOST_HELD || this.#held.size <= leastLists) break;
      this.#held.delete(oldest);
      this.#heldValues -= countOf(oldest);
    }
    const values = toValues(samples, labels);
    this.#held.set(samples, values);
    this.#heldValues += values.length;
    return values;
  }
}
