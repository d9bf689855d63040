import { addon } from './load.js';

/** A variable of the process, though a worker may have an environment of its own. An empty one is an unset one. */
export function setting(name: string): string | undefined {
  const value = (addon ? addon.processVariable(name) : process.env[name])?.trim();
  return value === '' ? undefined : value;
}
