// The facts from which a run's limit is found.
import type { Step } from '../../recording/critical-path.js';
import type { Recording } from '../../recording/model.js';
import type { ExplainedScope } from '../paths/scope-causes.js';
import type { Queue, Queues } from './queues.js';
import type { Slice } from './slices.js';
import type { StageReport } from './stages.js';

export interface WholeRun {
  recording: Recording;
  slices: Slice[];
  queues: Queues;
  scopes: ExplainedScope[];
  stages: StageReport[];
  /** The stages that hold the program up, or Node. */
  bottlenecks: string[];
  /** Some scope's calls come at a steady period, and keep it. */
  keepsTime: boolean;
}

/** The steps in which a scope's ordinary calls wait for a thread or a worker. */
export const queueStepsOf = ({ scopes }: WholeRun, { scope }: Queue): Step[] =>
  scopes.find((each) => each.scope === scope)?.usualSteps.withMostOf('thread-pool') ?? [];
