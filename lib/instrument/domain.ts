import { checkName } from '../checks.js';
import { type Declaration, type FramesOptions, type RangeOptions, register, toDeclaration } from './declaration.js';
import { Scope } from './scope.js';

const scopes = new Map<string, Scope<string>>();

function scopeOf(declaration: Declaration): Scope<string> {
  const fullName = `${declaration.domain}:${declaration.name}`;
  const { id, declaration: first } = register(declaration);
  const scope = scopes.get(fullName) ?? new Scope<string>(id, fullName, first.fields ?? []);
  scopes.set(fullName, scope);
  return scope;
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
  range<const Field extends string = never>(name: string, options: RangeOptions<Field> = {}): Scope<Field> {
    return scopeOf(toDeclaration('range', this.name, name, options));
  }

  /** Declares a range that also reads counters, and is analysed call by call. */
  frames<const Field extends string = never>(name: string, options: FramesOptions<Field> = {}): Scope<Field> {
    return scopeOf(toDeclaration('frames', this.name, name, options));
  }
}

// Domains are light, so past this many a name in a loop gets a new object and leaks nothing.
const MAX_KEPT_DOMAINS = 4096;
const domains = new Map<string, Domain>();

/** The domain of this name, or the default one. It is the same domain in every thread. */
export function domain(name = ''): Domain {
  if (name !== '') checkName(name, "A domain's name");
  const found = domains.get(name) ?? new Domain(name);
  if (domains.size < MAX_KEPT_DOMAINS) domains.set(name, found);
  return found;
}
