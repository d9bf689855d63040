// The preload. It instruments a program that has never heard of framescope.
import { preload } from './runtime/integrations/preload.js';

preload();
