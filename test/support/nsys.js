import { needProgram } from './tools.js';

/** Profiles the command's NVTX calls into out.nsys-rep. */
export function underNsys(project, skip, command) {
  return project.succeed([
    needProgram(skip, 'nsys'),
    'profile',
    '-t',
    'nvtx',
    '-s',
    'none',
    '--cpuctxsw=none',
    '-o',
    'out',
    ...command,
  ]);
}

/** The rows of a query, read by Python so that the product's own reader is not its judge. */
export function querySqlite(project, file, query) {
  const script =
    'import json, sqlite3, sys; print(json.dumps(sqlite3.connect(sys.argv[1]).execute(sys.argv[2]).fetchall()))';
  return project.json(['python3', '-c', script, file, query]);
}

/** Options for a test of `focus`. nsys's agent sometimes crashes by itself, and no other failure is tried again. */
export const NSYS_MAY_CRASH = { retry: { count: 1, condition: /nsys ended before the program did/ } };
