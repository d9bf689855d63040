import { readFileSync } from 'node:fs';

export interface Cpu {
  /** The name to show to people. */
  name: string;
  vendor: 'intel' | 'amd' | 'arm' | 'other';
  /** x86's family; on arm64, the implementer. */
  family: number;
  /** x86's model; on arm64, the part number. */
  model: number;
}

const ARM_LIMITED = 0x41;
const ARM_PARTS = new Map([
  [0xd0c, 'Neoverse N1'],
  [0xd40, 'Neoverse V1'],
  [0xd49, 'Neoverse N2'],
  [0xd4f, 'Neoverse V2'],
]);

export function parseCpuInfo(text: string): Cpu {
  const field = (name: string): string | undefined => new RegExp(`^${name}\\s*: *(.*)$`, 'm').exec(text)?.[1];
  const implementer = field('CPU implementer');
  if (implementer !== undefined) {
    const [family, model] = [Number(implementer), Number(field('CPU part'))];
    const known = family === ARM_LIMITED ? ARM_PARTS.get(model) : undefined;
    return { name: known ?? `Arm CPU ${implementer}/0x${model.toString(16)}`, vendor: 'arm', family, model };
  }
  const vendorId = field('vendor_id');
  const vendor = vendorId === 'GenuineIntel' ? 'intel' : vendorId === 'AuthenticAMD' ? 'amd' : 'other';
  return {
    name: field('model name') ?? 'an unknown CPU',
    vendor,
    family: Number(field('cpu family')),
    model: Number(field('model')),
  };
}

let cached: Cpu | undefined;

export function thisCpu(): Cpu {
  try {
    return (cached ??= parseCpuInfo(readFileSync('/proc/cpuinfo', 'utf8')));
  } catch {
    return parseCpuInfo('');
  }
}
