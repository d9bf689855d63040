// Finds which of the program's functions make a library's calls. Samples miss a function that only awaits them.
import { fileURLToPath } from 'node:url';
import { getOrAdd } from '../../base/collections.js';
import { attempt } from '../../base/errors.js';
import { packageRoot } from '../../base/package.js';
import type { CallerNote } from '../../protocol/notes.js';

const MOST = { sites: 40, own: 6, calls: 4096, names: 64 };

/** The stack above `inner`, with the functions that await it. */
export function callSitesAbove(inner: (...args: never[]) => unknown, most: number): NodeJS.CallSite[] {
  const { stackTraceLimit } = Error;
  const prepare: unknown = Reflect.get(Error, 'prepareStackTrace');
  const holder: { stack?: NodeJS.CallSite[] } = {};
  try {
    Object.assign(Error, { prepareStackTrace: (_: unknown, sites: unknown) => sites, stackTraceLimit: most });
    Error.captureStackTrace(holder, inner);
    return holder.stack ?? [];
  } finally {
    Object.assign(Error, { prepareStackTrace: prepare, stackTraceLimit });
  }
}

/** From the inside out. */
export function ownCallers(): CallerNote['stack'] {
  const own = callSitesAbove(ownCallers, MOST.sites).flatMap((site) => {
    const given = site.getFileName() ?? '';
    const file = given.startsWith('file:') ? fileURLToPath(given) : given;
    const isOwn =
      file.startsWith('/') && !file.includes('/node_modules/') && !file.startsWith(`${packageRoot()}/dist/`);
    return isOwn ? { name: site.getFunctionName() ?? '', file, line: site.getLineNumber() ?? 0 } : [];
  });
  return own.slice(0, MOST.own);
}

/** Returns a function to call at each call. A stack trace is costly, so only the 2nd, 4th, 8th and so on get one. */
export function callerNoter(of: string, note: (entry: CallerNote) => void): () => void {
  let calls = 0;
  return () => {
    if (calls >= MOST.calls || ++calls < 2 || (calls & (calls - 1)) !== 0) return;
    const stack = attempt(ownCallers) ?? [];
    if (stack.length > 0) note({ type: 'caller', of, stack });
  };
}

/** A `callerNoter` for each name. Past a few dozen names, new ones get no trace. */
export function callerNoters(note: (entry: CallerNote) => void): (of: string) => void {
  const noters = new Map<string, () => void>();
  return (of) => {
    if (noters.has(of) || noters.size < MOST.names) getOrAdd(noters, of, () => callerNoter(of, note))();
  };
}
