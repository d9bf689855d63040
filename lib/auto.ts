// The preload. It instruments a program that has never heard of framescope.
import './runtime/integrations/pm2.js';
import { requireLazily } from './base/package.js';
import { setSalvager } from './runtime/capture/black-boxes.js';
import { preload } from './runtime/integrations/preload.js';

setSalvager((box) =>
  (requireLazily('./salvage.cjs') as typeof import('./recording/black-box/salvage.js')).salvage(box),
);
preload();
