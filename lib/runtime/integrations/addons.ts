// Meets the libraries at their native addons, which every way of importing or bundling them goes through.
import { basename } from 'node:path';
import { attempt } from '../../base/errors.js';
import { intercept, valueAt } from '../instrument/intercept.js';
import { nodeAv } from './node-av.js';
import { leaveAlone, loadedLibraries } from './recording.js';
import { sharp } from './sharp.js';
import { webCodecs } from './webcodecs.js';

function meetAddon(path: string, exports: unknown): void {
  const integration = [sharp, nodeAv, webCodecs].find(({ file }) => file.test(basename(path)));
  if (!integration) return;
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

export function followAddons(): void {
  intercept(process, 'dlopen', (proceed, _, [module, path]) => {
    const result = proceed();
    attempt(() => meetAddon(String(path), (module as NodeJS.Module).exports));
    return result;
  });
  // A program that imports the preload itself may have loaded them first.
  const loaded = Reflect.get(process.getBuiltinModule('node:module'), '_cache') as Record<string, NodeJS.Module>;
  for (const [path, { exports }] of Object.entries(loaded)) meetAddon(path, exports);
}
