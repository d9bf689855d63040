// The answers hold for two free cores.
import { readFileSync } from 'node:fs';

const TICKS_PER_SECOND = 100;

/** @returns {number[]} the first two CPUs that this process may use, or the only one */
export function trialCores() {
  const list = /^Cpus_allowed_list:\s*(.*)$/m.exec(readFileSync('/proc/self/status', 'utf8'))[1];
  const cpus = list.split(',').flatMap((range) => {
    const [first, last = first] = range.split('-').map(Number);
    return first === last ? [first] : [first, first + 1];
  });
  return cpus.slice(0, 2);
}

/** @returns {number} seconds for which those CPUs were busy with anything but this process's children */
function foreignSeconds() {
  const rows = readFileSync('/proc/stat', 'utf8').split('\n');
  const busy = trialCores().map((cpu) => {
    const [, user, nice, system, , , , , steal] = rows
      .find((row) => row.startsWith(`cpu${cpu} `))
      .split(' ')
      .map(Number);
    return user + nice + system + steal;
  });
  const [childrenUser, childrenSystem] = readFileSync('/proc/self/stat', 'utf8')
    .split(') ')
    .at(-1)
    .split(' ')
    .slice(13)
    .map(Number);
  return (busy.reduce((sum, ticks) => sum + ticks) - childrenUser - childrenSystem) / TICKS_PER_SECOND;
}

/**
 * @template Result
 * @param {() => Result} work it waits for every process that it starts
 * @returns {[result: Result, foreignCores: number]} with how many cores other programs took meanwhile
 */
export function watchingOthers(work) {
  const [startMs, before] = [performance.now(), foreignSeconds()];
  const result = work();
  return [result, (1000 * (foreignSeconds() - before)) / (performance.now() - startMs)];
}
