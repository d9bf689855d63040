import { checkName, checkOptions, invalid, shown } from '../../base/checks.js';
import { getOrAdd } from '../../base/collections.js';
import { checkBudget, checkSteps } from '../../protocol/journeys.js';
import { Stage } from '../stages/stage.js';
import {
  type Declaration,
  type FramesOptions,
  fullNameOf,
  type JourneyOptions,
  type RangeOptions,
  register,
  type Registered,
  toDeclaration,
} from './declaration.js';
import { Device, type DeviceOptions } from './device.js';
import { createScope } from './focus.js';
import { Gauge, type GaugeOptions } from './gauge.js';
import { watchRuntime } from './runtime-watch.js';
import type { Scope } from './scope.js';

const objects = new Map<Registered, unknown>();
const gauges = new Map<string, Gauge>();

/** The thread's one object for these names. */
function declare<T>(declaration: Declaration, create: (id: number, first: Declaration) => T): T {
  const registered = register(declaration);
  if (!objects.has(registered)) watchRuntime();
  return getOrAdd(objects, registered, () => create(registered.id, registered.declaration)) as T;
}

function checkTexts(options: Record<string, unknown>): void {
  for (const [option, value] of Object.entries(options))
    if (value !== undefined && value !== '') checkName(value, option);
}

/** An NVTX domain, in which scopes are declared. */
export class Domain {
  /** Empty for the default domain. */
  readonly name: string;

  /** @internal */
  constructor(name: string) {
    this.name = name;
  }

  /** Declares a timed NVTX range. */
  range<const Field extends string = never, const Label extends string = never>(
    name: string,
    options: RangeOptions<Field, Label> = {},
  ): Scope<Field, Label> {
    return this.#scope(toDeclaration('range', this.name, name, options));
  }

  /** Declares a range that also reads counters, and is analysed call by call. */
  frames<const Field extends string = never, const Label extends string = never>(
    name: string,
    options: FramesOptions<Field, Label> = {},
  ): Scope<Field, Label> {
    return this.#scope(toDeclaration('frames', this.name, name, options));
  }

  /** Declares one frame's way through several scopes, whose calls and marks are joined by their ids. */
  journey(name: string, options: JourneyOptions): void {
    checkName(name, "A journey's name");
    checkOptions(options, ['steps', 'budgetMs'], 'journey()');
    const { steps, budgetMs } = options;
    checkSteps(steps, 'steps');
    if (budgetMs !== undefined) checkBudget(budgetMs, 'budgetMs');
    register({ kind: 'journey', domain: this.name, name, steps, budgetMs });
  }

  /** Declares a pipeline stage, whose active time is split into busy, starved and blocked. */
  stage(name: string, options: { group?: string } = {}): Stage {
    checkName(name, "A stage's name");
    checkOptions(options, ['group'], 'stage()');
    checkTexts(options);
    return declare({ ...options, kind: 'stage', domain: this.name, name }, (id, first) => new Stage(id, first));
  }

  /** Declares a level, such as a queue's depth. */
  gauge(name: string, options: GaugeOptions = {}): Gauge {
    checkName(name, "A gauge's name");
    checkOptions(options, ['units', 'info', 'parent', 'group'], 'gauge()');
    const { parent: given, ...texts } = options;
    checkTexts(texts);
    const parent: unknown =
      typeof given === 'string' ? (gauges.get(`${this.name}:${given}`) ?? gauges.get(given)) : given;
    if (given !== undefined && !(parent instanceof Gauge))
      throw invalid(`parent must be a gauge that is declared already, or its name, not ${shown(given)}.`);
    const lineage = parent instanceof Gauge && { parent: parent.fullName, parentId: parent.id };
    const gauge = declare(
      { ...texts, ...lineage, kind: 'gauge', domain: this.name, name },
      (id, first) => new Gauge(id, fullNameOf(first)),
    );
    gauges.set(gauge.fullName, gauge);
    return gauge;
  }

  /** Declares another clock, on which work is timed. */
  device(name: string, options: DeviceOptions): Device {
    checkName(name, "A device's name");
    checkOptions(options, ['ticksPerSecond'], 'device()');
    const ticksPerSecond =
      typeof options.ticksPerSecond === 'bigint' ? Number(options.ticksPerSecond) : options.ticksPerSecond;
    if (!Number.isFinite(ticksPerSecond) || ticksPerSecond <= 0)
      throw invalid(`ticksPerSecond must be a positive number, not ${shown(options.ticksPerSecond)}.`);
    return declare(
      { kind: 'device', domain: this.name, name, ticksPerSecond },
      (id, first) => new Device(id, fullNameOf(first), ticksPerSecond),
    );
  }

  #scope(declaration: Declaration): Scope<string, string> {
    return declare(declaration, createScope);
  }
}

// Past this many domains, new ones are not cached, so that names made in a loop leak nothing.
const MAX_KEPT_DOMAINS = 4096;
const domains = new Map<string, Domain>();

/** The domain of this name, or the default one. It is the same domain in every thread. */
export function domain(name = ''): Domain {
  if (name !== '') checkName(name, "A domain's name");
  const found = domains.get(name) ?? new Domain(name);
  if (domains.size < MAX_KEPT_DOMAINS) domains.set(name, found);
  return found;
}
