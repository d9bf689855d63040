// Which capture files belong together, and where each lies on their common clock.
import { groupBy, sumBy } from '../base/collections.js';
import { BlockFile } from './blocks.js';
import type { Capture } from './capture-file.js';
import type { DeviceClock } from './device-clock.js';
import type { Series } from './file-contents.js';
import { endOf, rangesFor, readIndex } from './file-index.js';
import type { ProgressListener } from './progress.js';
import type { ScopeData } from './scope-data.js';
import { type SurveyedFile, surveyFile } from './survey.js';
import type { Execution, PauseTable } from './tables.js';
import { type Bounds, boundsOf, type EndsWindow } from './window.js';

export interface SurveyedExecution extends Execution {
  files: SurveyedFile[];
  /** CLOCK_MONOTONIC when its first capture began, and how much later each file's did. */
  originNs: number;
  offsetsNs: number[];
  bounds: Bounds | undefined;
  /** Known only if a window was asked for. */
  endNs: number | undefined;
}

/** A series with its place in the recording. Its fields have their columns' names. */
export interface PlacedSeries extends Series {
  file: PlacedFile;
  scope: ScopeData;
  thread: number;
}

export interface PlacedFile extends SurveyedFile {
  offsetNs: number;
  parentIndexes: Map<number, number>;
  series: Map<Series, PlacedSeries>;
  /** By the device's id in the file. */
  clocks: Map<number, DeviceClock>;
}

export interface PlacedExecution extends Execution {
  files: PlacedFile[];
  bounds: Bounds | undefined;
  pauses: Map<ScopeData, PauseTable>;
}

function groupFiles(files: Capture[]): (Execution & { files: Capture[] })[] {
  const startOf = ({ header }: Capture): string => header.process.startedAt;
  const byStart = files.toSorted((a, b) => Number(startOf(a) > startOf(b)) - Number(startOf(a) < startOf(b)));
  const runs = groupBy(byStart, ({ path, header: { process, savedAtNs } }) =>
    process.position && savedAtNs === undefined ? `${process.position.session} ${process.position.run}` : path,
  );
  return [...runs.values()].flatMap((filesOfRun, run) =>
    [...groupBy(filesOfRun, ({ header }) => header.process.position?.pass ?? 0)]
      .sort(([a], [b]) => a - b)
      .map(([pass, filesOfPass]) => ({ run, pass, files: filesOfPass })),
  );
}

export function surveyExecutions(
  allFiles: Capture[],
  window: EndsWindow | undefined,
  onProgress?: ProgressListener,
): SurveyedExecution[] {
  const bytesOf = ({ parts }: Capture): number => sumBy(parts, ({ size }) => size);
  const allBytes = sumBy(allFiles, bytesOf);
  let doneBytes = 0;
  return groupFiles(allFiles).map(({ run, pass, files }) => {
    const starts = files.map(({ header }) => BigInt(header.monotonicStartNs));
    const earliest = starts.reduce((a, b) => (a < b ? a : b));
    const offsetsNs = starts.map((start) => Number(start - earliest));
    const indexed = (window ? files : []).map(({ parts, version }, index) =>
      parts.map((part) =>
        BlockFile.use(part, (file) => {
          const segments = readIndex(file, version);
          return { size: part.size, segments, endNs: offsetsNs[index] + endOf(file, version, segments) };
        }),
      ),
    );
    const endNs = indexed.flat().reduce((latest, part) => Math.max(latest, part.endNs), 0);
    const bounds = window && boundsOf(window, endNs);
    const surveyed = files.map((file, index) => {
      const own = bounds && {
        ...bounds,
        sinceNs: bounds.sinceNs - offsetsNs[index],
        untilNs: bounds.untilNs - offsetsNs[index],
      };
      const result = surveyFile(file, {
        bounds: own,
        ranges: own && indexed[index].map(({ size, segments }) => rangesFor(size, segments, own)),
        onOffset: (offset) => onProgress?.('checking', (doneBytes + offset) / allBytes),
      });
      doneBytes += bytesOf(file);
      return result;
    });
    return { run, pass, files: surveyed, originNs: Number(earliest), offsetsNs, bounds, endNs: window && endNs };
  });
}
