// The preload's place in NODE_OPTIONS. A Node that cannot read what `--require` names does not start.
import { basename, dirname, resolve } from 'node:path';

const NODE = /^node(js)?[\d.]*$/;
const SCRIPT = /\.[cm]?[jt]sx?$/;
const TAKES_SCRIPT = /^(-r|--require|--import|--(experimental-)?loader|--allow-fs-\w+)$/;
const PERMISSION = /^--(experimental-)?permission$/;

export const optionFor = (path: string): string => `--require="${path.replaceAll(/["\\]/g, '\\$&')}"`;

export const withoutPreload = (options: string, path: string): string => options.replaceAll(optionFor(path), '').trim();

/**
 * Next.js rewrites NODE_OPTIONS for its workers. It joins the paths of two `--require`s into one, unless the first has
 * an equals sign. Then it keeps only the second, so ours comes first.
 */
export const withPreloadFirst = (options: string, path: string): string =>
  `${optionFor(path)} ${withoutPreload(options, path)}`.trim();

const wordsOf = (text: string): string[] =>
  text.match(/(?:[^\s"']|"[^"]*"|'[^']*')+/g)?.map((word) => word.replaceAll(/["']/g, '')) ?? [];

/** The flags of the first Node in a command, or in its shell's script. Where their end is unclear, it gives too many. */
function nodeFlagsOf(command: readonly string[]): string[] {
  const words = command.flatMap((word, index) => (/^-\w*c$/.test(command[index - 1] ?? '') ? wordsOf(word) : word));
  const start = words.findIndex((word) => NODE.test(basename(word)));
  const rest = start < 0 ? [] : words.slice(start + 1);
  const end = rest.findIndex((word, index) => {
    const before = rest[index - 1] ?? '';
    const mayBeValue = /^-[^=]+$/.test(before) && (!SCRIPT.test(word) || TAKES_SCRIPT.test(before));
    return word === '--' || !(word.startsWith('-') || mayBeValue);
  });
  return end < 0 ? rest : rest.slice(0, end);
}

function mayRead(flags: string[], cwd: string, path: string): boolean {
  return flags.some((flag, index) => {
    const allowed = flags[index - 1] === '--allow-fs-read' ? flag : /^--allow-fs-read=(.+)/s.exec(flag)?.[1];
    if (allowed === undefined) return false;
    const prefix = allowed.endsWith('*')
      ? resolve(cwd, allowed).slice(0, -1)
      : resolve(cwd, allowed).replace(/\/?$/, '/');
    return allowed === '*' || `${path}/`.startsWith(prefix);
  });
}

/** The preload's file, and the one that NODE_OPTIONS names. They differ if that is a stand-in. */
export interface PreloadPaths {
  real: string;
  named: string;
}

export interface Start {
  command: readonly string[];
  /** Its NODE_OPTIONS. */
  options: string;
  cwd: string;
}

/** NODE_OPTIONS under Node's permission model, and the reason if that rules the preload out. Undefined without that model. */
export function underPermissions(
  { command, options, cwd }: Start,
  { real, named }: PreloadPaths,
): { options: string; refusal?: string } | undefined {
  const flags = [...wordsOf(options), ...nodeFlagsOf(command)];
  if (!flags.some((flag) => PERMISSION.test(flag))) return undefined;
  const [root, others] = [dirname(dirname(real)), withoutPreload(withoutPreload(options, named), real)];
  if (flags.includes('--allow-addons') && mayRead(flags, cwd, root))
    return { options: withPreloadFirst(others, mayRead(flags, cwd, named) ? named : real) };
  const refusal = `A program runs under Node's permission model, and is not recorded. Give its Node --allow-addons and --allow-fs-read=${root}.`;
  return { options: others, refusal };
}
