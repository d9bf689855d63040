import type { SingleBar } from 'cli-progress';
import { printable } from '../output/terminal.js';
import type { ProgressListener } from '../recording/progress.js';
import { say } from './print.js';

// Quick work shows nothing.
const QUIET_MS = 500;

export interface Progress {
  /** `done` steps are over, and this one begins. */
  update: (done: number, label: string) => void;
  stop(): void;
}

async function newBar(format: string): Promise<SingleBar> {
  const { default: bars } = await import('cli-progress');
  // Wrapping stays on, because we or a program that we run may be interrupted before we could restore it.
  return new bars.SingleBar(
    { format, barsize: 24, clearOnComplete: true, linewrap: true },
    bars.Presets.shades_classic,
  );
}

/** A bar on a terminal, and a line for each step in a log. */
export async function startProgress(total: number): Promise<Progress> {
  if (!process.stderr.isTTY)
    return { update: (done, label) => say(`[${done + 1}/${total}] ${label}`), stop: () => undefined };
  const bar = await newBar('{bar} {value}/{total} {duration_formatted} {label} ');
  bar.start(total, 0, { label: '' });
  return { update: (done, label) => bar.update(done, { label: printable(label) }), stop: () => bar.stop() };
}

// A recording keeps its listener, and may be read again under a later bar.
let showProgress: ProgressListener | undefined;

/** On a terminal, shows a bar while long work reads a recording. The work must print nothing. */
export async function withReadingBar<T>(work: (onProgress?: ProgressListener) => Promise<T>): Promise<T> {
  if (!process.stderr.isTTY) return work();
  const bar = await newBar('{bar} {percentage}% {duration_formatted} {task} ');
  const shownFrom = performance.now() + QUIET_MS;
  showProgress = (task, share) => {
    if (bar.isActive) bar.update(share, { task });
    else if (performance.now() >= shownFrom) bar.start(1, share, { task });
  };
  try {
    return await work((task, share) => showProgress?.(task, share));
  } finally {
    showProgress = undefined;
    bar.stop();
  }
}
