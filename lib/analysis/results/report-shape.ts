// What `framescope report --json` prints.
import type { Warning } from '../../base/warnings.js';
import type { DeviceFit, Gap, ProcessData } from '../../recording/model.js';
import type { Window } from '../../recording/window.js';
import type { Finding } from '../findings/finding.js';
import type { JourneyReport } from '../paths/journeys/journey.js';
import type { StallReport } from '../paths/stalls.js';
import type { OpenCall } from '../scopes/open-calls.js';
import type { ScopeReport } from '../scopes/scope-report.js';
import type { StacksReport } from '../stacks/stacks-report.js';
import type { ChildReport } from '../whole-run/children.js';
import type { Course } from '../whole-run/course.js';
import type { GaugeReport } from '../whole-run/gauges.js';
import type { Limit } from '../findings/limit-words.js';
import type { MemoryReport } from '../whole-run/memory.js';
import type { StageReport } from '../whole-run/stages.js';
import type { Summary } from '../whole-run/summary.js';
import type { Work } from '../whole-run/work.js';

export interface ThreadReport {
  tid: number | null;
  name: string;
  cpuNs: number | null;
  cpuIsLowerBound: boolean;
  pid: number | null;
  run: number;
}

export interface Report {
  /** Present if only a part of the recording was read. */
  window?: Window;
  /** Present if a rolling capture has let some stretches go. They count from their run's start. */
  gaps?: Gap[];
  summary: Summary;
  limit: Limit;
  /** At most five. Frames that never ended or never left come first, then memory, then the most time lost. */
  findings: Finding[];
  /** What else was judged, and what was not. */
  remarks: string[];
  scopes: ScopeReport[];
  journeys: JourneyReport[];
  /** Longest first. */
  stalls: StallReport[];
  /** The calls that had not ended. At most 1,000, longest first. */
  openCalls: OpenCall[];
  stacks?: StacksReport;
  stages: StageReport[];
  gauges: GaugeReport[];
  devices: DeviceFit[];
  /** A stage, or `node` for the program's own side of its children's pipes. */
  bottleneck: string | null;
  /** Stages that are about equally busy, so that none alone is the bottleneck. */
  tiedStages: string[];
  /** The CPU time of all threads and children, by component. Largest first. */
  work: Work[];
  memory: MemoryReport;
  /** The cores, the memory and the frames in each stretch of each run. */
  overTime: Course;
  threads: ThreadReport[];
  processes: ProcessData[];
  /** Under the preload. At most 1,000, most CPU time first. */
  children: ChildReport[];
  warnings: Warning[];
}
