import type { Command } from 'commander';
import { paragraph } from '../output/terminal.js';
import { examples } from './arguments.js';
import { printJson, printLines } from './print.js';

const NAME_WIDTH = 18;

async function doctor({ json }: { json?: boolean }): Promise<void> {
  const diagnosis = (await import('../tools/doctor/doctor.js')).diagnose();
  if (json) {
    printJson(diagnosis);
    return;
  }
  const { cpu, arch, kernel, node } = diagnosis.machine;
  const lines = diagnosis.checks.flatMap(({ name, ok, detail }) => {
    const label = `${ok ? 'ok' : 'NO'}  ${name.padEnd(NAME_WIDTH)}`;
    return paragraph(`${detail}.`, label, ' '.repeat(label.length));
  });
  printLines([`${cpu} (${arch}), kernel ${kernel}, Node ${node}`, '', ...lines]);
}

export function addDoctor(program: Command): void {
  program
    .command('doctor')
    .summary('try what works on this machine, and say how to cure the rest')
    .description(
      'Try counters, NVTX and the profilers. Each failure comes with its cause and its cure. The exit status is 0 either way.',
    )
    .option('--json', 'print JSON')
    .addHelpText('after', examples('doctor'))
    .action(doctor);
}
