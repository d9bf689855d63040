// Preloaded into every Node process and worker under `focus`, in whichever folder it runs.
import { removeFiles, v8Logs } from './v8-logs.js';

removeFiles(v8Logs(process.pid));
