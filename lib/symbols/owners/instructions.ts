// Finds the addresses that one function's machine code calls, jumps to, or takes.
import type { Image } from './image.js';

/** `code` begins at `address`, and the function lies in it from `from` to `to`. `found` may get a few false ones. */
export type Scanner = (
  code: Buffer,
  address: number,
  from: number,
  to: number,
  found: (target: number) => void,
) => void;

const int32At = (code: Buffer, at: number): number =>
  code[at] | (code[at + 1] << 8) | (code[at + 2] << 16) | (code[at + 3] << 24);

// x64's instructions differ in length, and decoding 100 MB of them would take seconds. So every byte is taken for
// the last one before an address. A false address nearly always lies outside the library, or inside a function.
const Clue = { none: 0, branch: 1, load: 2, absolute: 3, store: 4 };
const [LEA, MOV, INDIRECT] = [0x8d, 0x8b, 0xff];
// A compiler copies pointers with these too.
const VECTOR_LOADS = new Set([0x7e, 0x6f, 0x10, 0x12, 0x16, 0x28]);

function clueOf(before: number, byte: number, isFixed: boolean): number {
  if (byte === 0xe8 || byte === 0xe9) return Clue.branch;
  const isLoad = before === LEA || before === MOV || before === INDIRECT || VECTOR_LOADS.has(before);
  if (isLoad && (byte & 0xc7) === 0x05) return Clue.load;
  if (!isFixed) return Clue.none;
  const isTable = ((before & 0xc7) === 0x04 && (byte & 7) === 5) || (isLoad && byte >> 6 === 2 && (byte & 7) !== 4);
  const isAddition = (before === 0x81 && (byte & 0xf8) === 0xc0) || (before === 0x48 && byte === 0x05);
  if ((byte & 0xf8) === 0xb8 || isTable || isAddition) return Clue.absolute;
  return before === 0xc7 && (byte & 0x38) === 0 ? Clue.store : Clue.none;
}

/** Whether the bytes up to `at` have the prefix that a load of a pointer needs. */
function isPointerLoad(code: Buffer, at: number): boolean {
  const opcode = code[at - 1];
  if (opcode === LEA || opcode === MOV) return (code[at - 2] & 0xf8) === 0x48;
  if (opcode === INDIRECT) return code[at] === 0x15 || code[at] === 0x25 || code[at] === 0x35;
  return code[at - 2] === 0x0f || code[at - 3] === 0xc5 || code[at - 4] === 0xc4;
}

/** Gives how many places it has put into `places`. It has no branch for the CPU to mispredict, which saves much of the time. */
function findClues(code: Buffer, from: number, to: number, clues: Uint8Array, places: Int32Array): number {
  let count = 0;
  for (let at = from, pair = 0; at < to; at++) {
    pair = ((pair << 8) | code[at]) & 0xffff;
    places[count] = at;
    count += (clues[pair] + 7) >> 3;
  }
  return count;
}

/** The length of an operand in memory or in a register. */
function operandBytes(modRm: number): number {
  const [mode, hasIndex] = [modRm >> 6, (modRm & 7) === 4];
  if (mode === 3) return 1;
  return 1 + Number(hasIndex) + (mode === 1 ? 1 : mode === 2 || modRm === 0x05 ? 4 : 0);
}

function x64Scanner(isFixed: boolean): Scanner {
  const clues = Uint8Array.from({ length: 1 << 16 }, (_, pair) => clueOf(pair >> 8, pair & 0xff, isFixed));
  let places = new Int32Array();
  return (code, address, from, to, found) => {
    if (places.length < to - from) places = new Int32Array(2 * (to - from));
    const count = findClues(code, from, to - 4, clues, places);
    for (let index = 0; index < count; index++) {
      const at = places[index];
      const clue = clues[at > from ? (code[at - 1] << 8) | code[at] : code[at]];
      if (clue === Clue.branch || (clue === Clue.load && isPointerLoad(code, at)))
        found(address + at + 5 + int32At(code, at + 1));
      else if (clue !== Clue.load) found(int32At(code, at + (clue === Clue.store ? operandBytes(code[at]) : 1)));
    }
  };
}

/** An address is made in two steps: `adrp` gives its page, and an `add` or a load the rest. */
function arm64Scanner(): Scanner {
  const pages = new Float64Array(32);
  return (code, address, from, to, found) => {
    pages.fill(NaN);
    for (let at = from; at + 4 <= to; at += 4) {
      const [word, here] = [int32At(code, at), address + at];
      const [result, base, small] = [word & 31, (word >> 5) & 31, (word >> 10) & 0xfff];
      if ((word & 0x7c000000) === 0x14000000) {
        found(here + ((word << 6) >> 4)); // b, bl
      } else if ((word & 0x1f000000) === 0x10000000) {
        const offset = (((word << 8) >> 13) << 2) | ((word >> 29) & 3);
        if (word < 0) pages[result] = here - (here % 4096) + 4096 * offset;
        else found(here + offset); // adr
      } else if (word >>> 22 === 0x244 || word >>> 22 === 0x3e5) {
        found(pages[base] + (word >>> 22 === 0x244 ? small : 8 * small)); // add, ldr
        pages[result] = NaN;
      }
    }
  };
}

export const scannerFor = ({ machine, isFixed }: Image): Scanner =>
  machine === 'x64' ? x64Scanner(isFixed) : arm64Scanner();
