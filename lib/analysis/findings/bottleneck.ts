// Says which stage or child holds the rest up.
import { groupBy, sumBy } from '../../base/collections.js';
import { formatPercent } from '../../base/numbers.js';
import { LIMIT } from './thresholds.js';
import { NODE, pipeName } from '../whole-run/children.js';
import type { FoundLimit } from '../whole-run/limit.js';
import type { WholeRun } from '../whole-run/whole-run.js';
import { isChildStage } from '../whole-run/stages.js';
import type { Work } from '../whole-run/work.js';

const programOf = (stage: string): string => stage.slice(stage.indexOf(':') + 1);

function nodeWords({ stages, recording }: WholeRun): string {
  const [{ name, busy, blocked, starved }] = stages.toSorted((a, b) => b.busy * b.seenNs - a.busy * a.seenNs);
  const pipes = new Set(
    recording.children.flatMap((child) => (child.stage === name ? (child.blocked.at(0)?.descriptor ?? []) : [])),
  );
  const why = blocked > starved && pipes.size === 1 ? `, mostly for Node to read its ${pipeName([...pipes][0])}` : '';
  return `The limit is Node: ${programOf(name)} waits for ${formatPercent(1 - busy)} of its time${why}.`;
}

/** Opens the limit's headline with the stage or child that holds a pipeline up, if one does. */
export function stageWords(whole: WholeRun, { kind }: FoundLimit, work: Work[]): string | undefined {
  const { bottlenecks } = whole;
  const own = bottlenecks.filter((name) => name !== NODE && !isChildStage(name));
  if (own.length > 1) return `The limit is the stages ${own.join(' and ')}, which are about equally busy.`;
  if (own.length === 1) return `The limit is the stage ${own[0]}.`;
  if (bottlenecks.length === 1 && bottlenecks[0] === NODE && kind !== 'none') return nodeWords(whole);
  // Children that take turns are no pipeline.
  if (bottlenecks.length === 1 && kind !== 'none' && kind !== 'concurrency')
    return `The limit is ${programOf(bottlenecks[0])}.`;
  const programs = groupBy(work, ({ program }) => program);
  const [program] = [...programs].find(([, parts]) => sumBy(parts, ({ share }) => share) > LIMIT.mostly) ?? [];
  return program !== undefined && (kind === 'cores' || kind === 'thread') ? `The limit is ${program}.` : undefined;
}
