// The capture's own sampler. It cannot be switched, so every call keeps its samples, and the chosen ones are picked out.
import { Samples, stacksIn } from '../../analysis/stacks/samples.js';
import { invalid } from '../../base/checks.js';
import { listHas, toFrameValue } from '../../protocol/frame-list.js';
import { FREQUENCY } from '../../protocol/stacks.js';
import { runProgram } from '../launch/run-program.js';
import type { Sampler, SamplerChoice } from './sampler.js';

export function builtinSampler({ frequency: wanted, event, extra }: SamplerChoice): Sampler {
  if (event !== undefined) throw invalid('--event is for --tool perf. The built-in sampler goes by time.');
  if (extra.length > 0) throw invalid(`${extra[0]} is no option of focus, and the built-in sampler takes none.`);
  const frequency = Math.min(wanted, FREQUENCY.most);
  return {
    tool: 'builtin',
    request: { frequency, keepsAll: true },
    event: 'cpu-clock',
    frequency,
    mostOrdinaryFrames: 500,
    run: (command, _folder, _run, env, stdoutToStderr) => runProgram(command, { env, stdoutToStderr }),
    stacksOf: ({ recording, scopes, frames }) =>
      stacksIn(
        new Samples(recording).calls
          .filter(
            ({ scope, frame, isOpen }) => !isOpen && scopes.includes(scope) && listHas(frames, toFrameValue(frame)),
          )
          .flatMap(({ parts }) => parts),
      ),
  };
}
