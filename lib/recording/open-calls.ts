// Reads a block of open calls. docs/file-format.md defines it.
import { OpenCallsKind } from '../protocol/format.js';
import { toLabels } from '../protocol/labels.js';
import type { Cursor } from './cursor.js';
import type { FileContents, StoredOpenCall } from './file-contents.js';
import { type Bounds, isInside } from './window.js';

export function readOpenCalls(payload: Cursor, contents: FileContents, bounds: Bounds | undefined): void {
  const [timeNs, kind, loopStuckNs] = [payload.varint(), payload.varint(), payload.varint()];
  const calls: StoredOpenCall[] = [];
  while (payload.hasMore) {
    const [series, index, start] = [contents.seriesOf(payload.varint()), payload.varint(), payload.varint()];
    const [holdsThread, frame] = [payload.varint() === 1, payload.keyText()];
    const labels = toLabels(series?.declaration.labels ?? [], contents.version < 3 ? '' : payload.sizedText());
    // At least 1 ns, since the call had begun even if nothing later tells the time.
    if (series) calls.push({ series, index, start, frame, labels, holdsThread, openNs: Math.max(1, timeNs - start) });
  }
  if (kind === OpenCallsKind.stillOpen) contents.stillOpen = { calls, loopStuckNs };
  else if (kind === OpenCallsKind.leftOpen && isInside(bounds, timeNs)) contents.leftOpen.push(...calls);
}
