// What `framescope focus` does: it chooses frames, samples them and some ordinary ones, and saves the profile.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import {
  contrasted,
  fewSamples,
  type FocusResult,
  framesThatRan,
  missingNames,
  notSlowAgain,
  parseProfile,
  type Profile,
  toProfile,
} from '../../analysis/stacks/focus-result.js';
import { type ChosenCalls, ordinaryFrames, totalTime } from '../../analysis/stacks/focus.js';
import { FramescopeError, messageOf, systemCodeOf } from '../../base/errors.js';
import { checkIsFree, writeNewFile } from '../../base/new-file.js';
import type { Warning } from '../../base/warnings.js';
import { counted } from '../../base/words.js';
import type { Section } from '../../output/document.js';
import { foldedLines } from '../../output/folded.js';
import { focusDocument } from '../../output/focus-document.js';
import { type CallStacks, differentialFlame, flamePanel, plainFlame } from '../../output/page/flame-graph.js';
import { toPage } from '../../output/page/page.js';
import { printableLines } from '../../output/terminal.js';
import { formatFrameList, parseFrameList } from '../../protocol/frame-list.js';
import { ProgramFailure } from '../launch/program-failure.js';
import { requireProgram } from '../launch/programs.js';
import { type ChoiceOptions, chooseFrames } from './choice.js';
import { type FocusRun, runFocused } from './focus-run.js';
import { nsysSampler } from './nsys-sampler.js';
import { perfSampler } from './perf-sampler.js';
import { builtinSampler, type Sampler, type SamplerChoice } from './sampler.js';

const OUTPUTS = {
  json: 'focus.json',
  stacks: 'stacks.folded',
  page: 'focus.html',
  ordinary: 'ordinary',
  perf: 'perf.data',
  nsys: 'run0.1.nsys-rep',
};

export interface FocusOptions extends ChoiceOptions {
  output: string;
  tool?: Sampler['tool'];
  frequency?: number;
  event?: string;
  runs: number;
  ordinary: boolean;
  versus?: string;
  /** Keeps our own stdout clean for JSON. */
  stdoutToStderr: boolean;
}

/** Hears what the user should know before the work is over. */
export interface Narrator {
  say(message: string): void;
  warn(warnings: Warning[]): void;
}

export interface Focus {
  title: string;
  result: FocusResult;
  document: Section[];
  pagePath: string;
}

function readProfile(folder: string): Profile {
  try {
    return parseProfile(readFileSync(join(folder, OUTPUTS.json), 'utf8'));
  } catch (error) {
    throw new FramescopeError(
      'recording-missing',
      `--versus needs a folder that \`framescope focus -o\` wrote, and ${folder} is not one (${messageOf(error)}).`,
      { cause: error },
    );
  }
}

function chooseSampler(tool: Sampler['tool'] | undefined, choice: SamplerChoice, narrator: Narrator): Sampler {
  if (tool !== undefined) return { perf: perfSampler, nsys: nsysSampler, builtin: builtinSampler }[tool](choice);
  try {
    return perfSampler(choice);
  } catch (error) {
    const needsPerf = choice.event !== undefined || choice.extra.length > 0;
    if (needsPerf || systemCodeOf(error) !== 'tool-unavailable') throw error;
    narrator.say(`using the built-in sampler. ${messageOf(error)}`);
    return builtinSampler(choice);
  }
}

/** Samples ordinary frames in a run of their own, so that the raw profile holds the chosen frames alone. */
async function addOrdinary(
  result: FocusResult,
  run: FocusRun,
  calls: ChosenCalls,
  narrator: Narrator,
): Promise<CallStacks | undefined> {
  const frames = ordinaryFrames(calls, run.sampler.mostOrdinaryFrames);
  if (frames.length === 0 || result.samples === 0) return undefined;
  narrator.say(`running once more, to sample ${counted(frames.length, 'ordinary frame')}`);
  try {
    const [folder, list] = [join(run.folder, OUTPUTS.ordinary), formatFrameList(frames)];
    const ordinary = await runFocused({ ...run, folder, frames: list, runs: 1, stdoutToStderr: true });
    result.ordinary = { frames, ...contrasted(result, toProfile(run.sampler, ordinary)) };
    return { name: 'ordinary frames', stacks: ordinary.stacks, calls: result.ordinary.calls };
  } catch (error) {
    if (!(error instanceof ProgramFailure)) throw error;
    const message = `The run for ordinary frames ended with status ${error.status}. --no-ordinary leaves it out.`;
    result.warnings.push({ code: 'no-ordinary-frames', message });
    return undefined;
  }
}

export async function focus(
  command: string[],
  extra: string[],
  options: FocusOptions,
  narrator: Narrator,
): Promise<Focus> {
  const { output: folder, runs, frequency = 10_000 } = options;
  const { frames, scope, timeNs } = await chooseFrames(options);
  const other = options.versus === undefined ? undefined : readProfile(options.versus);
  for (const name of Object.values(OUTPUTS)) checkIsFree(join(folder, name));
  const sampler = chooseSampler(options.tool, { frequency, event: options.event, extra }, narrator);
  requireProgram(command[0]);
  if (options.frequency !== undefined && sampler.frequency !== frequency)
    narrator.say(`${sampler.tool} cannot sample at ${frequency} Hz here, and uses ${sampler.frequency}`);
  const samplesIn = (ns: number): number => Math.floor((ns * sampler.frequency) / 1e9);
  if (timeNs !== undefined) {
    narrator.say(`expecting about ${counted(samplesIn(runs * timeNs), 'sample')} for each busy thread`);
    narrator.warn(fewSamples(samplesIn(runs * timeNs), 'predicted'));
  }

  const run: FocusRun = { sampler, command, folder, frames, scope, runs, stdoutToStderr: options.stdoutToStderr };
  const focused = await runFocused(run);
  const { calls, stacks, isMapped, warnings } = focused;
  const predictedSamples = samplesIn(timeNs === undefined ? totalTime(calls.chosen) : runs * timeNs);
  const result: FocusResult = {
    scope: scope ?? null,
    ...framesThatRan(parseFrameList(frames), calls),
    predictedSamples,
    ...toProfile(sampler, focused),
  };
  if (result.calls > 0) result.warnings.push(...fewSamples(result.samples, 'taken'));
  const notSlow = options.frames === undefined && timeNs !== undefined ? notSlowAgain(calls, runs * timeNs) : [];
  result.warnings.push(...notSlow, ...missingNames(stacks, isMapped), ...warnings);
  const ordinary =
    options.ordinary && notSlow.length === 0 ? await addOrdinary(result, run, calls, narrator) : undefined;
  if (other) result.versus = contrasted(result, other);

  const title = `framescope focus: ${folder}`;
  writeNewFile(join(folder, OUTPUTS.json), [printableLines(JSON.stringify(result, null, 2))]);
  writeNewFile(join(folder, OUTPUTS.stacks), foldedLines(stacks, sampler.samplesOf ? 1 : 1000));
  const chosen = { name: 'the chosen frames', stacks, calls: result.calls };
  const flames = [...plainFlame(chosen.name, stacks), ...(ordinary ? differentialFlame(chosen, ordinary) : [])];
  const document = focusDocument(result, flamePanel(flames));
  writeNewFile(join(folder, OUTPUTS.page), [toPage(title, document, result.warnings)]);
  return { title, result, document, pagePath: join(folder, OUTPUTS.page) };
}
