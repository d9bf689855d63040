import { setImmediate as nextTurn } from 'node:timers/promises';
import { INTERRUPTIONS } from '../tools/launch/interruption.js';

/** Runs the steps. On a signal it lets them clean up, and then ends the process by that signal. */
export async function runInterruptibly(steps: Generator<void>): Promise<void> {
  const stopListening = (): void => {
    for (const signal of INTERRUPTIONS) process.off(signal, interrupt);
  };
  function interrupt(signal: NodeJS.Signals): void {
    steps.return(undefined);
    stopListening();
    process.kill(process.pid, signal);
  }
  for (const signal of INTERRUPTIONS) process.on(signal, interrupt);
  try {
    // Node hears of a signal only when the event loop turns.
    while (!steps.next().done) await nextTurn();
  } finally {
    stopListening();
  }
}
