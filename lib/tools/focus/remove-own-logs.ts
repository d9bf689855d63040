// Preloaded into every Node process and worker under `focus`, in whichever folder it runs.
import { removeV8Logs } from './v8-logs.js';

removeV8Logs(process.pid);
