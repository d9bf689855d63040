// The course of a run: its cores by component, its memory by part and its frames a second, all in the same steps.
import { groupBy, mostOf, partitionPoint } from '../../base/collections.js';
import type { MemoryParts } from '../../protocol/memory.js';
import type { MemoryLook } from '../../recording/memory-history.js';
import type { SliceFrames } from './frame-rates.js';
import type { MemoryCourses } from './memory-frames.js';
import { partsOf } from './memory.js';
import { keyOf, totalOf } from './parts.js';
import { lengthOf, type Slice } from './slices.js';
import type { ThreadWork } from './thread-work.js';
import type { Work } from './work.js';

const MOST_RUNS = 10;

export interface CourseStep {
  sinceNs: number;
  untilNs: number;
  /** The cores in use, as the kernel counted them. */
  cores: number;
  /** The cores that each of `components` used. It is an estimate from the samples of about that time. */
  coresByComponent: number[];
  /** The memory of the run's largest Node process, at its highest look in this step. */
  memory?: MemoryParts;
  /** The frames a second of `summary.scope`, without those that failed. */
  perSecond?: number;
  /** The timecode of the step's first frame. */
  timecode?: string;
}

export interface Course {
  /** The largest components of the report's `work`. */
  components: Work[];
  /** The first 10 runs, each in at most 200 steps. Empty if the recording does not say when its threads ran. */
  runs: { run: number; steps: CourseStep[] }[];
}

export interface CourseFacts {
  slices: Slice[];
  components: Work[];
  ofThreads: ThreadWork;
  memory: MemoryCourses;
  frames: Map<Slice, SliceFrames> | undefined;
}

const thousandths = (value: number): number => Math.round(1000 * value) / 1000;

/** A slice that falls between two looks takes the earlier one. */
function highestLook(looks: MemoryLook[], { fromNs, untilNs }: Slice): MemoryLook | undefined {
  const first = partitionPoint(looks.length, (at) => looks[at].atNs < fromNs);
  const end = partitionPoint(looks.length, (at) => looks[at].atNs <= untilNs);
  const before = first > 0 && first < looks.length ? looks[first - 1] : undefined;
  return mostOf(looks.slice(first, end), ({ resident }) => resident) ?? before;
}

export function reportCourse({ slices, components, ofThreads, memory, frames }: CourseFacts): Course {
  function stepOf(slice: Slice, looks: MemoryLook[]): CourseStep {
    const [look, made] = [highestLook(looks, slice), frames?.get(slice)];
    const parts = groupBy(
      [...slice.users.keys()].flatMap((user) => ofThreads.during(slice, user)),
      keyOf,
    );
    return {
      sinceNs: Math.round(slice.fromNs),
      untilNs: Math.round(slice.untilNs),
      cores: thousandths(slice.cores.used),
      coresByComponent: components.map((each) => thousandths(totalOf(parts.get(keyOf(each)) ?? []) / lengthOf(slice))),
      memory: look && partsOf(look),
      perSecond: frames && thousandths((1e9 * (made?.frames ?? 0)) / lengthOf(slice)),
      timecode: made?.timecode,
    };
  }
  const runs = [...groupBy(slices, ({ run }) => run)].slice(0, MOST_RUNS).map(([run, own]) => {
    const looks = memory.all.find((course) => course.memory.run === run)?.memory.looks ?? [];
    return { run, steps: own.map((slice) => stepOf(slice, looks)) };
  });
  return { components, runs };
}
