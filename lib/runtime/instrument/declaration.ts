import { checkChoice, checkInteger, checkName, checkNames, checkOptions } from '../../base/checks.js';
import { attempt, FramescopeError } from '../../base/errors.js';
import { checkBudget } from '../../protocol/journeys.js';
import { MAX_LABELS } from '../../protocol/labels.js';
import type { Meaning } from '../../protocol/meaning.js';
import type { Maker } from '../../protocol/scope-names.js';
import { addon } from '../addon/load.js';
import { recordRequest } from '../addon/record-request.js';
import type { Threads } from '../addon/types.js';
import { scopeEventList } from '../counters/event-list.js';
import { type Color, toArgb } from './color.js';
import { givenBudgetMs } from './given-budgets.js';

const MAX_FIELDS = 16;
const MAX_SCOPES = 4096;
const MAX_CATEGORY = 65535;

export interface RangeOptions<Field extends string = never, Label extends string = never> {
  color?: Color;
  /** An NVTX category, by name or number. */
  category?: string | number;
  /** The numbers that `set` may give a call. */
  fields?: readonly Field[];
  /** The texts that `label` may give a call. */
  labels?: readonly Label[];
  /** Groups metrics in the live reader. The domain's name by default. */
  group?: string;
}

export interface FramesOptions<Field extends string = never, Label extends string = never> extends RangeOptions<
  Field,
  Label
> {
  /** Counted unless the capture names events. Level `single` by default. */
  events?: readonly string[];
  /** Unset, synchronous calls count `'self'` and asynchronous ones `'process'`. */
  threads?: Threads;
  /** A call that takes longer is late. */
  budgetMs?: number;
  /** The calls are due at this period. */
  everyMs?: number;
}

export interface JourneyOptions {
  /** Scopes' names, in order. Their domain may be left out. */
  steps: readonly string[];
  /** A frame that takes longer from the first step's start to the last one's end is late. */
  budgetMs?: number;
}

/** Goes into recordings as it is. */
export interface Declaration extends FramesOptions<string, string> {
  kind: 'range' | 'frames' | 'stage' | 'gauge' | 'device' | 'pauses' | 'stalls' | 'journey';
  domain: string;
  name: string;
  color?: number;
  units?: string;
  info?: string;
  parent?: string;
  parentId?: number;
  ticksPerSecond?: number;
  steps?: readonly string[];
  /** Absent if the program declared it. */
  madeBy?: Maker;
  meaning?: Meaning;
  /** The budget that the program declared, if one from outside has replaced it. */
  replaced?: Pick<Declaration, 'budgetMs'>;
}

export function fullNameOf({ domain, name }: Declaration): string {
  return `${domain}:${name}`;
}

export interface Registered {
  id: number;
  declaration: Declaration;
}

const RANGE_OPTIONS = ['color', 'category', 'fields', 'labels', 'group'];
const FRAMES_OPTIONS = [...RANGE_OPTIONS, 'events', 'threads', 'budgetMs', 'everyMs'];

export function toDeclaration(
  kind: Declaration['kind'],
  domain: string,
  name: string,
  options: FramesOptions<string, string>,
): Declaration {
  checkName(name, "A scope's name");
  checkOptions(options, kind === 'frames' ? FRAMES_OPTIONS : RANGE_OPTIONS, `${kind}()`);
  const { color, category, fields, labels, group, threads, budgetMs, everyMs } = options;
  if (typeof category === 'string') checkName(category, 'category');
  else if (category !== undefined) checkInteger(category, 0, MAX_CATEGORY, 'category, if it is no name,');
  if (fields !== undefined) checkNames(fields, 'fields', MAX_FIELDS);
  if (labels !== undefined) checkNames(labels, 'labels', MAX_LABELS);
  if (group !== undefined) checkName(group, 'group');
  if (threads !== undefined) checkChoice(threads, ['self', 'process'], 'threads');
  if (budgetMs !== undefined) checkBudget(budgetMs, 'budgetMs');
  if (everyMs !== undefined) checkBudget(everyMs, 'everyMs');
  return { ...options, kind, domain, name, color: color === undefined ? undefined : toArgb(color) };
}

const registeredHere = new Map<string, Registered>();

function withGivenBudget(declaration: Declaration): Declaration {
  const budgetMs = givenBudgetMs(declaration.kind, fullNameOf(declaration));
  return budgetMs ? { ...declaration, budgetMs, replaced: { budgetMs: declaration.budgetMs } } : declaration;
}

const asDeclared = ({ replaced, ...stored }: Declaration): Declaration =>
  replaced ? { ...stored, budgetMs: replaced.budgetMs } : stored;

function registerInProcess(declaration: Declaration, addonPath: string | undefined): Registered | undefined {
  const { kind, domain, name, color, category, fields = [], labels = [], events, threads, budgetMs } = declaration;
  const request = attempt(recordRequest);
  // Sides that share a CPU can be compared only by their counts, so then a plain range reads counters too.
  const isCounted = kind === 'frames' || (kind === 'range' && request?.comparison?.together);
  const counted = isCounted ? scopeEventList(events) : undefined;
  const json = JSON.stringify(declaration);
  const isThreaded = counted && request?.threadedScopes?.includes(fullNameOf(declaration));
  const first = addon
    ? addon.declare({
        kind,
        domain,
        name,
        json,
        color,
        category,
        threads: threads ?? (isThreaded ? 'process' : undefined),
        fieldCount: fields.length,
        hasLabels: labels.length > 0,
        addon: addonPath,
        events: counted,
        budgetNs: budgetMs && 1e6 * budgetMs,
      })
    : registeredHere.size < MAX_SCOPES && { id: 0, json };
  return first ? { id: first.id, declaration: asDeclared(JSON.parse(first.json) as Declaration) } : undefined;
}

/** Finds or creates the scope. A later declaration may leave options out, but not change them. */
export function register(declaration: Declaration, addonPath?: string): Registered {
  const fullName = fullNameOf(declaration);
  // Ranges and frame scopes share their names. The other kinds each have their own.
  const key = `${declaration.kind === 'range' ? 'frames' : declaration.kind} ${fullName}`;
  const registered = registeredHere.get(key) ?? registerInProcess(withGivenBudget(declaration), addonPath);
  if (!registered) {
    throw new FramescopeError(
      'limit-exceeded',
      `${fullName} would be one more than ${MAX_SCOPES} scopes. Declare a name once, and tell calls apart by their id.`,
    );
  }
  registeredHere.set(key, registered);
  for (const [option, value] of Object.entries(declaration)) {
    const first = registered.declaration[option as keyof Declaration];
    // A program may have declared a library's scope itself.
    const isLibrarys = declaration.madeBy !== undefined && ['madeBy', 'meaning', 'labels'].includes(option);
    if (value === undefined || isLibrarys || JSON.stringify(value) === JSON.stringify(first)) continue;
    const before = first === undefined ? `without ${option}` : `with ${option} ${JSON.stringify(first)}`;
    throw new FramescopeError(
      'declaration-conflict',
      `${fullName} was first declared ${before}, and now with ${JSON.stringify(value)}. Declare it alike everywhere, or give this one another name.`,
    );
  }
  return registered;
}
