import type { PlacedFile } from './executions.js';
import type { FileContents } from './file-contents.js';
import type { Profile, SampledProcess } from './model.js';

function mentionsIn({ children, codecs, filters }: FileContents): Set<string> {
  const commands = new Set([...children.values()].flatMap(({ command = [] }) => command));
  const words = [...commands].flatMap((argument) => argument.match(/[\w-]+/g) ?? []);
  // A file's extension usually names its codec, but FFmpeg's codec for JPEG is `mjpeg`.
  const pictures = words.some((word) => /^jpe?g$/i.test(word)) ? ['mjpeg'] : [];
  return new Set([...words, ...pictures, ...codecs.map(({ name }) => name), ...filters]);
}

/** Puts a file's profiles on the recording's clock, with its scopes and threads. */
export function placeProfiles(file: PlacedFile, run: number, threadIndexes: Map<number, number>): SampledProcess {
  const { path, header, contents, offsetNs } = file;
  const allSeries = new Map([...file.series.values()].map((series) => [series.entry.id, series]));
  const profiles = contents.profiles.splice(0).map(({ series: id, kind, calls, call, during, entries }): Profile => {
    const series = id === undefined ? undefined : allSeries.get(id);
    for (const entry of entries) entry.thread = threadIndexes.get(entry.thread) ?? 0;
    const stretch = call ?? during;
    if (stretch) stretch.start += offsetNs;
    return { kind, calls, call, during, entries, scope: series?.scope, thread: series?.thread };
  });
  const { startedAt, library } = header.process;
  return { path, run, startedAt, library, tables: contents.stacks, profiles, mentions: mentionsIn(contents) };
}
