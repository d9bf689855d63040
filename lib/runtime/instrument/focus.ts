// Under `framescope focus`, scopes switch the sampler on just before a chosen frame, and off just after.
import { existsSync, readFileSync, statSync } from 'node:fs';
import { messageOf } from '../../base/errors.js';
import { emitWarning } from '../../base/warnings.js';
import { perfMapPath } from '../../protocol/file-names.js';
import { FOCUS_VARIABLES, MAP_LENGTH_GAUGE } from '../../protocol/focus-request.js';
import { type FrameRange, type FrameValue, listHas, parseFrameList } from '../../protocol/frame-list.js';
import { ID_TYPES } from '../../protocol/mailbox.js';
import { isCalled } from '../../protocol/scope-names.js';
import { addon } from '../addon/load.js';
import type { Addon } from '../addon/types.js';
import { type Declaration, fullNameOf } from './declaration.js';
import { sendNumber } from './post.js';
import { declareOwn } from './runtime-watch.js';
import { type FrameId, Scope } from './scope.js';
import type { Trace } from './trace.js';

interface Focus {
  native: Addon;
  frames: FrameRange[];
  scope: string | undefined;
  drivesPerf: boolean;
}

function readFocus(native: Addon): Focus | undefined {
  const [list, scope, control = ''] = [FOCUS_VARIABLES.frames, FOCUS_VARIABLES.scope, FOCUS_VARIABLES.control].map(
    (name) => native.processVariable(name),
  );
  if (!list) return undefined;
  try {
    const frames = parseFrameList(list.startsWith('@') ? readFileSync(list.slice(1), 'utf8') : list);
    const [controlPath, ackPath = ''] = control.replace(/^fifo:/, '').split(',');
    native.configureSampler(controlPath, ackPath);
    return { native, frames, scope: scope === '' ? undefined : scope, drivesPerf: control !== '' };
  } catch (error) {
    emitWarning('not-focused', `${FOCUS_VARIABLES.frames} is ignored: ${messageOf(error)}`);
    return undefined;
  }
}

let mapGauge: number | undefined;

/** V8's map has no times, so its length tells which code there was by the end of a frame. */
function noteMapLength(): void {
  const path = perfMapPath(process.pid);
  if (!existsSync(path)) return;
  mapGauge ??= declareOwn({
    kind: 'gauge',
    name: MAP_LENGTH_GAUGE,
    units: 'B',
    info: "The length of V8's list of compiled code",
  });
  sendNumber(ID_TYPES * (mapGauge ?? 0), statSync(path, { throwIfNoEntry: false })?.size ?? NaN);
}

class FocusedScope extends Scope<string, string> {
  readonly #focus: Focus;
  #calls = 0;
  /** For each open synchronous call, its key if it is chosen. */
  readonly #open: (FrameValue | undefined)[] = [];
  #isBetweenNeighbours = false;

  constructor(id: number, declaration: Declaration, focus: Focus) {
    super(id, declaration);
    this.#focus = focus;
  }

  override begin(id?: FrameId): void {
    this.#open.push(this.#enter(id));
    super.begin(id);
  }

  override end(): void {
    super.end();
    this.#leave(this.#open.pop());
  }

  override discard(): void {
    super.discard();
    this.#leave(this.#open.pop());
  }

  override next(id?: FrameId): void {
    const last = this.#open.at(-1);
    if (this.#open.length === 0 || (last === undefined) !== (this.#chosenKey(id) === undefined)) {
      if (this.#open.length > 0) this.end();
      this.begin(id);
      return;
    }
    this.#open[this.#open.length - 1] = this.#enter(id);
    if (last !== undefined) this.#focus.native.releaseSampler();
    super.next(id);
  }

  override openTrace(id: FrameId | undefined): Trace {
    const key = this.#enter(id);
    return super.openTrace(id, () => this.#leave(key));
  }

  #chosenKey(id: unknown): FrameValue | undefined {
    const key = typeof id === 'bigint' || Number.isFinite(id) ? (id as FrameId) : this.#calls;
    return listHas(this.#focus.frames, key) ? key : undefined;
  }

  #enter(id: unknown): FrameValue | undefined {
    const key = this.#chosenKey(id);
    this.#calls++;
    if (key !== undefined) this.#focus.native.holdSampler();
    if (this.#isBetweenNeighbours) this.#focus.native.releaseSampler();
    this.#isBetweenNeighbours = false;
    return key;
  }

  /** perf stays on if the next frame is chosen too. nsys writes a report for each. */
  #leave(key: FrameValue | undefined): void {
    if (key === undefined) return;
    noteMapLength();
    const { native, frames, drivesPerf } = this.#focus;
    const staysOn =
      drivesPerf && !this.#isBetweenNeighbours && listHas(frames, typeof key === 'bigint' ? key + 1n : key + 1);
    if (staysOn) this.#isBetweenNeighbours = true;
    else native.releaseSampler();
  }
}

const focus = addon && readFocus(addon);

export function createScope(id: number, declaration: Declaration): Scope<string, string> {
  const isFocused =
    focus &&
    (focus.scope === undefined ? declaration.kind === 'frames' : isCalled(fullNameOf(declaration), focus.scope));
  return isFocused ? new FocusedScope(id, declaration, focus) : new Scope<string, string>(id, declaration);
}
