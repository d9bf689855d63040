// Joins capture files into one recording: processes into executions, executions into runs.
import { getOrAdd, groupBy, sumBy } from '../base/collections.js';
import type { Warning } from '../base/warnings.js';
import { causeOfColumn, CAUSES, unseenCauses, whyInferred, STALL_NS } from '../protocol/causes.js';
import { TallyNumber } from '../protocol/format.js';
import { labelOfColumn } from '../protocol/labels.js';
import { Misuse, type MisuseName } from '../protocol/misuse.js';
import { followClock } from './device-clock.js';
import { cutWarnings, gapsOf, isComplete, openCallsOf, reachesEnd, stuckWarnings } from './ending.js';
import type { PlacedExecution, PlacedFile, PlacedSeries, SurveyedExecution } from './executions.js';
import type { Series } from './file-contents.js';
import { ESTIMATED_COLUMN, FAILED_COLUMN, FIXED_COLUMNS, type Life, newRecording, type Recording } from './model.js';
import { placeProfiles } from './place-profiles.js';
import { readPortions } from './portions.js';
import type { ProgressListener } from './progress.js';
import { newScope, notesOf, type ScopeData } from './scope-data.js';
import type { SurveyedFile } from './survey.js';
import { joinTables, type PauseTable, sortedByStart } from './tables.js';

const LISTS = {
  range: 'scopes',
  frames: 'scopes',
  stage: 'stages',
  gauge: 'gauges',
  device: 'clocks',
  pauses: 'collectors',
} as const;

const ONCE_FOR_ALL: Warning['code'][] = ['left-alone', 'no-output', 'no-black-box', 'keep-cut'];

function fileWarnings(execution: SurveyedExecution, file: SurveyedFile): Warning[] {
  const { path, contents } = file;
  const warnings = [...contents.warnings];
  if (contents.unknown.size > 0) {
    warnings.push({
      code: 'unknown-data',
      message: `${path} holds data from a later framescope, which was left out: ${[...contents.unknown].slice(0, 10).join(', ')}. Upgrade framescope to read it.`,
    });
  }
  return [...warnings, ...cutWarnings(file), ...stuckWarnings(execution, file)];
}

function addTallies(scope: ScopeData, { tallies }: Series): void {
  for (const name of [
    'dropped',
    'thinned',
    'unfinished',
    'givenUp',
    'sampledOwnNs',
    'sampledOtherNs',
    'startupNs',
  ] as const)
    scope[name] += tallies.get(TallyNumber[name]) ?? 0;
  for (const [name, kind] of Object.entries(Misuse) as [MisuseName, number][]) {
    const count = tallies.get(TallyNumber.firstMisuse + kind);
    if (count) scope.misuses.set(name, (scope.misuses.get(name) ?? 0) + count);
  }
}

/** A field gives way to a column or event of the same name. */
function fieldColumnName(scope: ScopeData, field: string): string {
  const isTaken =
    [...FIXED_COLUMNS, FAILED_COLUMN, ESTIMATED_COLUMN].includes(field) ||
    (causeOfColumn(field) ?? labelOfColumn(field)) !== undefined ||
    scope.metrics.get(field)?.role === 'event';
  return isTaken ? `field:${field}` : field;
}

function noteCauses({ causes }: ScopeData, { entry: { sees, kind }, file }: PlacedSeries): void {
  if (!sees.includes('causes')) {
    const isOlder = !sees.includes('scheduler') && !sees.includes('collector');
    causes.unseen.set(
      'unknown',
      isOlder
        ? 'the framescope that recorded these calls did not split them'
        : 'a scope that counts no events does not split its synchronous calls',
    );
    return;
  }
  const call = kind !== 'async' ? 'sync' : file.version < 3 ? 'unlinked' : 'linked';
  const unseen = unseenCauses(sees, call);
  for (const cause of CAUSES) {
    const [whyNot, why] = [unseen.get(cause), whyInferred(cause, call)];
    if (whyNot === undefined) causes.measured.add(cause);
    else causes.unseen.set(cause, whyNot);
    if (why !== undefined) causes.inferred.set(cause, why);
  }
}

function isUsed({ executions, others, dropped, thinned, unfinished, givenUp, misuses }: ScopeData): boolean {
  return executions.length + others.length + dropped + thinned + unfinished + givenUp + misuses.size > 0;
}

function lifeOf({ run, bounds }: SurveyedExecution, file: SurveyedFile, offsetNs: number): Life {
  const { load } = file.contents;
  const heldUntilNs = Math.max(...file.heldUntilNs, load.looks.at(-1)?.untilNs ?? 0);
  return {
    run,
    pid: file.header.process.pid,
    fromNs: Math.max(offsetNs, bounds?.sinceNs ?? 0),
    untilNs: Math.min(offsetNs + heldUntilNs, bounds?.untilNs ?? Infinity),
    looksNs: load.looks.map(({ untilNs }) => untilNs + offsetNs),
    loadBetween: (fromNs, untilNs) => load.during(fromNs - offsetNs, untilNs - offsetNs),
  };
}

class Assembly {
  readonly recording: Recording;
  readonly #executions: PlacedExecution[];
  readonly #scopes = new Map<string, ScopeData>();
  readonly #parentIndexes = new Map<string, number>();

  constructor(surveyed: SurveyedExecution[], onProgress: ProgressListener | undefined) {
    this.recording = newRecording((wanted, options = {}) =>
      readPortions(this.#executions, new Set(wanted), options, onProgress),
    );
    // The events of all passes come first, so that no field takes the name of one.
    for (const series of surveyed.flatMap(({ files }) => files.flatMap(({ contents }) => contents.allSeries()))) {
      if (series.records > 0) for (const { name } of series.entry.events) notesOf(this.#scopeOf(series), name, 'event');
    }
    this.#executions = surveyed.map((execution) => this.#addExecution(execution));
    for (const scope of this.#scopes.values())
      if (scope.kind !== 'stalls' && (isUsed(scope) || scope.kind === 'stage'))
        this.recording[LISTS[scope.kind]].push(scope);
  }

  #scopeOf({ declaration, device }: Series): ScopeData {
    const { kind, domain, name } = declaration;
    const key = JSON.stringify([kind === 'range' ? 'frames' : kind, `${domain}:${name}`, device]);
    return getOrAdd(this.#scopes, key, () => ({
      ...newScope(`${domain}:${name}`, kind),
      device,
      declared: declaration,
    }));
  }

  #addExecution(surveyed: SurveyedExecution): PlacedExecution {
    const { run, pass, bounds } = surveyed;
    const files = surveyed.files.map((file, index) => this.#placeFile(surveyed, file, surveyed.offsetsNs[index]));
    const used = files.flatMap(({ series }) => [...series.values()]).filter(({ records }) => records > 0);
    for (const [scope, allSeries] of groupBy(used, (series) => series.scope))
      this.#addRecords(scope, surveyed, allSeries);
    for (const [{ header, contents }] of groupBy(surveyed.files, (file) => file.header.process.pid).values()) {
      const { position, ...described } = header.process;
      // Only the reader needs these.
      delete described.library;
      delete described.instance;
      if (position?.comparison) {
        const { id, together } = position.comparison;
        this.recording.pairs.set(run, { key: `${id} ${position.run}`, together });
      }
      // The children's time is known only for the whole capture.
      if (!position?.pass)
        this.recording.processes.push({
          ...described,
          childCpuNs: bounds || header.part?.fromNs ? undefined : contents.childCpuNs,
        });
    }
    for (const file of files) this.#addStalls(surveyed, file);
    return { run, pass, bounds, files, pauses: this.#addPauses(surveyed, files) };
  }

  #placeFile(execution: SurveyedExecution, surveyed: SurveyedFile, offsetNs: number): PlacedFile {
    const { run, pass, bounds, originNs } = execution;
    const { threads, parents, warnings } = this.recording;
    const { contents, header } = surveyed;
    // Each process of a run may have met the same thing.
    const isNew = ({ code, message }: Warning): boolean =>
      !ONCE_FOR_ALL.includes(code) || !warnings.some((known) => known.message === message);
    for (const warning of fileWarnings(execution, surveyed)) if (isNew(warning)) warnings.push(warning);
    const gaps = gapsOf(execution, surveyed, offsetNs);
    const isWhole = !bounds && gaps.length === 0;
    this.recording.gaps.push(...gaps);
    this.#addNotes(execution, surveyed, offsetNs, isWhole);
    if (pass === 0) this.recording.lives.push(lifeOf(execution, surveyed, offsetNs));
    if (pass === 0 && contents.memory.looks.length > 0) {
      const memory = contents.memory.placed(offsetNs, isWhole);
      this.recording.memories.push({ ...memory, run, pid: header.process.pid, tables: contents.stacks });
    }
    const threadIndexes = new Map<number, number>();
    const watched = new Set(contents.allSeries().map(({ entry }) => entry.thread));
    for (const { entry, cpuNs, history } of contents.threads.values()) {
      const { id, tid, name, named, endedUnseen, inChild } = entry;
      threadIndexes.set(id, threads.length);
      threads.push({
        run,
        pass,
        pid: inChild?.pid ?? header.process.pid,
        tid,
        name,
        named,
        cpuNs,
        cpuIsLowerBound: endedUnseen || !isComplete(surveyed) || !isWhole,
        originNs,
        isWatched: watched.has(id),
        usedDuring: (startNs, endNs) => history.usedDuring(startNs - offsetNs, endNs - offsetNs),
        usedBetween: (fromNs, untilNs) => history.usedBetween(fromNs - offsetNs, untilNs - offsetNs),
        limits: contents.limits,
        inChild,
      });
    }
    for (const { domain, name, steps, budgetMs, isInferred } of contents.journeys) {
      const journeys = this.recording[isInferred ? 'inferredJourneys' : 'journeys'];
      const journey = { name: `${domain}:${name}`, domain, steps, budgetMs };
      if (!journeys.some((known) => known.name === journey.name)) journeys.push(journey);
    }
    const parentIndexes = new Map<number, number>();
    for (const [id, declaration] of contents.scopes) {
      const name = declaration && `${declaration.domain}:${declaration.name}`;
      if (name !== null)
        parentIndexes.set(
          id,
          getOrAdd(this.#parentIndexes, name, () => parents.push(name) - 1),
        );
    }
    const file: PlacedFile = { ...surveyed, offsetNs, parentIndexes, series: new Map(), clocks: new Map() };
    for (const series of contents.allSeries()) {
      const scope = this.#scopeOf(series);
      addTallies(scope, series);
      for (const name of series.declaration.labels) scope.labels.add(name);
      file.series.set(series, {
        ...series,
        file,
        scope,
        thread: threadIndexes.get(series.entry.thread) ?? 0,
        fields:
          series.entry.kind === 'timed' ? series.fields : series.fields.map((name) => fieldColumnName(scope, name)),
      });
      if (series.device !== undefined && series.records > 0) this.#fitClock(execution, file, series, series.device);
    }
    for (const call of openCallsOf(execution, file)) this.recording.openCalls.push(call);
    if (contents.hasDied && pass === 0 && reachesEnd(execution, file))
      this.recording.deaths.push({ run, pid: header.process.pid });
    if (contents.stacks.sampler) this.recording.sampled.push(placeProfiles(file, run, threadIndexes));
    return file;
  }

  #addNotes(
    { run, pass }: SurveyedExecution,
    { contents, header }: SurveyedFile,
    offsetNs: number,
    isWhole: boolean,
  ): void {
    const { children, codecs, levers, callers, wraps, usage } = this.recording;
    levers.push(...contents.levers);
    callers.push(...contents.callers);
    codecs.push(...contents.codecs);
    wraps.push(...contents.wraps);
    Object.assign(this.recording.everyMs, contents.everyMs);
    const placed = (wallMs = NaN): number => offsetNs + 1e6 * (wallMs - Date.parse(header.process.startedAt));
    for (const { name, startedAtMs, elapsedMs } of pass === 0 ? contents.fetches : [])
      this.recording.fetches.push({ name, run, start: placed(startedAtMs), elapsedNs: 1e6 * elapsedMs });
    if (pass > 0 || !isWhole) return;
    for (const child of contents.children.values()) {
      const blocked = [...(contents.blocked.get(child.pid)?.values() ?? [])].sort((a, b) => b.ns - a.ns);
      const start = placed(child.startedAtMs);
      children.push({ ...child, run, start: Number.isNaN(start) ? undefined : start, blocked });
    }
    // One process's usage does not stand for a command's, and a rolling capture's length says nothing of speed.
    const wanted = header.process.position ? 'command' : 'capture';
    if (contents.usage?.of === wanted && !contents.isRolling) usage.set(run, contents.usage);
  }

  /** Each process has its own sync points for a device. */
  #fitClock({ run, pass }: SurveyedExecution, file: PlacedFile, { entry }: Series, name: string): void {
    if (file.clocks.has(entry.device)) return;
    const points = file.syncPoints.get(entry.device) ?? [];
    const fit = followClock(points.map(({ deviceNs, hostNs }) => ({ deviceNs, hostNs: hostNs + file.offsetNs })));
    file.clocks.set(entry.device, fit);
    const { devices, warnings } = this.recording;
    const { syncPoints, outliers, driftPpm, errorNs } = fit;
    if (pass === 0) devices.push({ name, run, syncPoints, outliers, driftPpm, errorNs });
    for (const message of fit.doubts.map((doubt) => `The clock of the device ${name} ${doubt}.`)) {
      if (!warnings.some((known) => known.message === message)) warnings.push({ code: 'device-clock', message });
    }
  }

  #addRecords(scope: ScopeData, { run, pass }: SurveyedExecution, allSeries: PlacedSeries[]): void {
    const byRole = groupBy(allSeries, ({ entry }) => entry.kind === 'mark' || entry.kind === 'stage');
    const [others, called] = [byRole.get(true), byRole.get(false)];
    if (others) scope.others.push({ run, pass, records: sumBy(others, ({ records }) => records) });
    if (!called) return;
    const metrics = new Set<string>();
    const whyUnset = scope.declared?.madeBy ? 'the call had no such input or output' : 'the program did not set it';
    for (const series of called.filter(({ entry }) => entry.kind !== 'timed')) {
      const { entry, fields } = series;
      if (scope.kind === 'frames') noteCauses(scope, series);
      for (const name of fields) notesOf(scope, name, 'field').missingBecause.add(whyUnset);
      for (const name of [...entry.events.map((event) => event.name), ...fields]) metrics.add(name);
    }
    const hasSpans = called.some(({ entry }) => entry.kind === 'async');
    scope.executions.push({ run, pass, calls: sumBy(called, ({ records }) => records), hasSpans, metrics });
  }

  #addStalls({ run, pass }: SurveyedExecution, { stalls, series, offsetNs }: PlacedFile): void {
    for (const { series: own, start, elapsed, ...facts } of stalls.splice(0)) {
      const place = { run, pass, thread: series.get(own)?.thread ?? 0 };
      this.recording[elapsed < STALL_NS ? 'holds' : 'stalls'].push({
        ...place,
        start: Math.round(start + offsetNs),
        elapsed: Math.round(elapsed),
        ...facts,
      });
    }
  }

  #addPauses({ run, pass }: SurveyedExecution, files: PlacedFile[]): Map<ScopeData, PauseTable> {
    const tables = new Map<ScopeData, PauseTable[]>();
    for (const { series, pauses, pausesKnownUntil, offsetNs, parentIndexes } of files) {
      for (const [own, { scope, thread }] of series) {
        if (own.entry.sees.includes('collector')) this.recording.pausesKnownUntil.set(thread, Infinity);
        const [held, knownUntil] = [pauses.get(own), pausesKnownUntil.get(own)];
        if (!held && knownUntil === undefined) continue;
        if (knownUntil !== undefined) this.recording.pausesKnownUntil.set(thread, knownUntil + offsetNs);
        const { start = [], elapsed = [], parent = [] } = held ?? {};
        scope.others.push({ run, pass, records: start.length });
        getOrAdd(tables, scope, () => []).push({
          run,
          pass,
          length: start.length,
          thread: new Uint32Array(start.length).fill(thread),
          start: new Float64Array(start).map((ns) => Math.round(ns + offsetNs)),
          elapsed: new Float64Array(elapsed).map((ns) => Math.max(0, Math.round(ns))),
          parent: new Uint32Array(parent).map((id) => parentIndexes.get(id) ?? 0),
        });
      }
      pauses.clear();
    }
    const joined = new Map([...tables].map(([scope, own]) => [scope, sortedByStart(joinTables(own))]));
    this.recording.pauses.push(...joined.values());
    return joined;
  }
}

export function assemble(executions: SurveyedExecution[], onProgress?: ProgressListener): Recording {
  return new Assembly(executions, onProgress).recording;
}
