// Instruments libraries at their native addons, which every way of importing or bundling them goes through.
import { basename } from 'node:path';
import { getOrAdd } from '../../base/collections.js';
import { attempt } from '../../base/errors.js';
import type { Addon } from '../addon/types.js';
import { intercept, valueAt } from '../instrument/intercept.js';
import { AddonFunction } from './any-addon/addon-function.js';
import { addonJobs } from './any-addon/addon-jobs.js';
import { AddonScopes } from './any-addon/frames.js';
import { StandIns } from './any-addon/stand-ins.js';
import { nodeAv } from './node-av.js';
import { leaveAlone, loadedLibraries } from './recording.js';
import { sharp } from './sharp.js';
import { webCodecs } from './webcodecs.js';

const OWN_FILE = /^framescope[.\w]*\.node$/;

function meetUnknownAddon(native: Addon, path: string, exports: unknown): void {
  if (exports === native || OWN_FILE.test(basename(path))) return;
  // Jest loads an addon anew for each test file.
  const scopes = getOrAdd(
    addonJobs.addons,
    path,
    () => new AddonScopes(native.nameOfAddon(path).replace(/\.node$/, '')),
  );
  addonJobs.listen();
  if (Object(exports) === exports)
    new StandIns((name) => new AddonFunction(scopes.of(name))).putInto(exports as object);
}

function meetAddon(native: Addon, path: string, exports: unknown): void {
  const integration = [sharp, nodeAv, webCodecs].find(({ file }) => file.test(basename(path)));
  if (!integration) {
    meetUnknownAddon(native, path, exports);
    return;
  }
  const lacking = integration.needs.find((name) => typeof valueAt(exports, name.split('.')) !== 'function');
  if (lacking !== undefined) {
    leaveAlone(
      `This version of ${integration.library} is not recorded, because ${basename(path)} has no ${lacking}. Name one of its functions with --wrap, or use a version that the manual lists.`,
    );
    return;
  }
  loadedLibraries.set(integration.domain, { ...integration, path });
  integration.instrument(exports as object);
}

export function followAddons(native: Addon): void {
  intercept(process, 'dlopen', (proceed, _, [module, path]) => {
    const result = proceed();
    attempt(() => native.hookNewLibraries());
    attempt(() => meetAddon(native, String(path), (module as NodeJS.Module).exports));
    return result;
  });
  // A program that imports the preload itself may have loaded them first.
  const loaded = Reflect.get(process.getBuiltinModule('node:module'), '_cache') as Record<string, NodeJS.Module>;
  for (const [path, { exports }] of Object.entries(loaded))
    if (path.endsWith('.node')) attempt(() => meetAddon(native, path, exports));
}
