// What to give `focus` so that it profiles the frames that a comparison singles out.
import { quote } from 'shlex';
import type { ScopeComparison, SlowFrame } from '../../analysis/compare/scope-comparison.js';
import { formatFrameList } from '../../protocol/frame-list.js';

/** Undefined for the frames of `--wrap`, which `focus` cannot make. A library's frames need the preload. */
export function focusArguments({ name, madeBy }: ScopeComparison, frames: SlowFrame[]): string | undefined {
  if (frames.length === 0 || madeBy === 'wrap') return undefined;
  const chosen = `--frames ${formatFrameList(frames.map(({ frame }) => frame))}`;
  return madeBy === 'library' ? `${chosen} --scope ${quote(name)} -- node --import framescope/auto …` : chosen;
}
