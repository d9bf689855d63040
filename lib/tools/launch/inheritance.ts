// What we were given besides the first three descriptors. It is meant for the program that we run.
import { constants, lstatSync, readdirSync, readlinkSync } from 'node:fs';
import { attempt } from '../../base/errors.js';
import { type Channel, holdChannel } from './channel.js';

const OF_A_LOOP = /^anon_inode:\[(eventpoll|eventfd|io_uring)\]$/;

interface Open {
  descriptor: number;
  target: string;
  isReadable: boolean;
}

function openIn(pid: number | 'self'): Open[] {
  const folder = `/proc/${pid}/fd`;
  const describe = (name: string): Open => ({
    descriptor: Number(name),
    target: readlinkSync(`${folder}/${name}`),
    isReadable: (lstatSync(`${folder}/${name}`).mode & constants.S_IRUSR) !== 0,
  });
  return (attempt(() => readdirSync(folder)) ?? []).flatMap((name) => attempt(() => describe(name)) ?? []);
}

/** Node has marked the inherited ones close-on-exec like its own, so they are told apart by what they are. */
function inheritedDescriptors(): number[] {
  const [ours, parents] = [openIn('self'), openIn(process.ppid)];
  // Node holds both ends of its own pipes. So does a job of make, but then its parent has that pipe too.
  const isOwnPipe = ({ target, isReadable }: Open): boolean =>
    target.startsWith('pipe:') &&
    ours.some((other) => other.target === target && other.isReadable !== isReadable) &&
    !parents.some((other) => other.target === target);
  return ours
    .filter((open) => open.descriptor > 2 && !OF_A_LOOP.test(open.target) && !isOwnPipe(open))
    .map(({ descriptor }) => descriptor);
}

export const inheritance: { descriptors: number[]; channel?: Channel } = { descriptors: [] };

/** Call it before anything is opened, as process.stdout is at its first use. */
export function noteInheritance(): void {
  inheritance.descriptors = inheritedDescriptors();
  inheritance.channel = holdChannel();
}
