// For `startCapture({ csv: true })`. It is a bundle of its own, which the library loads only when such a capture stops.
import { runSteps } from '../base/new-file.js';
import { csvPathsOf, RECORDING_EXTENSION } from '../protocol/file-names.js';
import { openCaptures } from '../recording/open-captures.js';
import { MetricTables } from './metrics-csv.js';

/** Writes the three CSV files beside a capture file, and returns their paths. */
export function saveCsv(path: string): string[] {
  const stem = path.slice(0, -RECORDING_EXTENSION.length);
  runSteps(new MetricTables(openCaptures([path])).writeSteps(stem));
  return csvPathsOf(stem);
}
