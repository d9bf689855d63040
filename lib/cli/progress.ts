import { say } from './print.js';

export interface Progress {
  /** `done` steps are over, and this one begins. */
  update(done: number, label: string): void;
  stop(): void;
}

/** A bar on a terminal, and a line for each step in a log. */
export async function startProgress(total: number): Promise<Progress> {
  if (!process.stderr.isTTY)
    return { update: (done, label) => say(`[${done + 1}/${total}] ${label}`), stop: () => undefined };
  const [{ default: bars }, { printable }] = await Promise.all([
    import('cli-progress'),
    import('../output/terminal.js'),
  ]);
  // Wrapping stays on, because a program that we run may be interrupted before we could restore it.
  const bar = new bars.SingleBar(
    {
      format: '{bar} {value}/{total} {duration_formatted} {label} ',
      barsize: 24,
      clearOnComplete: true,
      linewrap: true,
    },
    bars.Presets.shades_classic,
  );
  bar.start(total, 0, { label: '' });
  return { update: (done, label) => bar.update(done, { label: printable(label) }), stop: () => bar.stop() };
}
