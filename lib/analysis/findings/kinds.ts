// Slow frames that share a label.
import { sumBy } from '../../base/collections.js';
import { formatCount, formatTime } from '../../base/numbers.js';
import type { Labels } from '../../protocol/labels.js';
import { labelsWithRole, type Meaning } from '../../protocol/meaning.js';
import { totalOfParts } from '../../protocol/parts.js';
import type { ScopeFacts, Loss } from '../paths/losses.js';
import type { CostlyKinds } from '../paths/yardsticks.js';
import type { Kind } from '../scopes/kinds.js';
import { blameLosses } from './blame.js';
import type { Draft, Facts, Rule } from './finding.js';
import { whatHappened } from './slow-frames.js';
import { BIGGER } from './thresholds.js';
import { listCalls, nameOf, timesAs } from './wording.js';

const shownKind = (text: string): string => (text === 'webp' ? 'WebP' : text.toUpperCase());

/** `AVIF images from PNG`, for the labels that `trait` names. `others` is the word that stands for the noun. */
function phraseOf(trait: Labels, labels: Labels, { roles = {} }: Meaning, noun: string): string {
  const [before, after]: string[][] = [[], []];
  for (const name of Object.keys(trait)) {
    const [role, text] = [roles[name], labels[name] as string | undefined];
    if (text === undefined) after.push(`without ${role === 'settings' ? trait[name] : `a ${name}`}`);
    else if (role === 'kind') before.push(shownKind(text));
    else if (role === 'source') after.push(`from ${shownKind(text)}`);
    else after.push(role === 'settings' ? `with ${text}` : `whose ${name} is ${text}`);
  }
  return [...before, noun, after.join(' and ')].join(' ').trim();
}

/** Every setting that is recorded costs less when it is lower or off. */
function adviceOn({ kinds: [{ labels }], usual }: CostlyKinds, meaning: Meaning): string | undefined {
  const wordsIn = (each: Labels): string[] =>
    labelsWithRole(meaning, 'settings').flatMap((name) => (each[name] as string | undefined)?.split(' ') ?? []);
  const levers = wordsIn(labels).filter((word) => !word.endsWith('=0'));
  const [name, value] =
    (levers.find((word) => !wordsIn(usual.labels).includes(word)) ?? levers.at(0))?.split('=') ?? [];
  if (!name) return undefined;
  return value
    ? `Try a lower \`${name}\`, which trades size or quality. It is ${value}.`
    : `Try it without \`${name}\`, which trades size or quality.`;
}

function sizesOf({ kinds: [{ sizes }], usual }: CostlyKinds): string | false {
  const larger = Object.entries(sizes).flatMap(([field, own]) => {
    const ratio = (own?.p50 ?? NaN) / (usual.sizes[field]?.p50 ?? NaN);
    return ratio >= BIGGER.leastRatio && Number.isFinite(ratio) ? `${timesAs(ratio)} the ${field}` : [];
  });
  return larger.length > 0 && `They also have ${larger.join(' and ')}.`;
}

function findingOf(losses: Loss[], costly: CostlyKinds, facts: Facts): Draft {
  const [worst] = losses;
  const { scope } = worst.call;
  const { yardsticks } = (facts.scopes.get(scope) as ScopeFacts).explained;
  const { trait, kinds, usual } = costly;
  const [meaning, calls] = [scope.declared?.meaning ?? {}, sumBy(kinds, ({ elapsed }) => elapsed.count)];
  const ordinaryNs = (kind: Kind): number => totalOfParts(yardsticks.ordinaryOf(kind));
  const eachNs = sumBy(kinds, (kind) => kind.elapsed.count * ordinaryNs(kind)) / calls;
  const [own, others] = [
    phraseOf(trait, trait, meaning, meaning.noun ? `${meaning.noun}s` : `frames of ${scope.name}`),
    phraseOf(trait, usual.labels, meaning, 'ones'),
  ];
  const outer = losses.filter((loss) => loss.own !== loss.call);
  const [name, queued] = [nameOf(worst.call), losses.flatMap((loss) => loss.queued)];
  const advice = adviceOn(costly, meaning);
  // Where a setting is the cure, a codec's inner functions would only distract.
  const blame = advice ? undefined : blameLosses(losses, facts);
  return {
    ...blame,
    code: 'kind',
    scope: worst.subject.name,
    headline: `The ${formatCount(calls)} ${own} take ${timesAs(eachNs / ordinaryNs(usual))} as long as the ${others}.`,
    evidence: [
      `That is ${formatTime(eachNs)} against ${formatTime(ordinaryNs(usual))}.`,
      `The slowest is ${name ?? `frame ${worst.call.frame}`}, at ${formatTime(worst.call.elapsed)}.`,
      sizesOf(costly),
      !advice && `They ${whatHappened(losses, facts)}.`,
      blame?.sentence,
      outer.length > 0 &&
        `They made ${formatCount(outer.length)} of ${outer[0].subject.counted} ${outer[0].subject.hasBudget ? 'late' : 'slow'} (${listCalls(outer.map((loss) => loss.own))}).`,
      queued.length > 0 && `${formatCount(queued.length)} more only queued behind them.`,
    ],
    advice,
    calls: losses
      .filter(({ subject }) => subject === worst.subject)
      .flatMap((loss) => [...loss.frames, ...loss.queued]),
    labels: { ...worst.own.labels, ...trait },
    lostNs: sumBy(losses, ({ lostNs }) => lostNs),
  };
}

export const costlyKinds: Rule = (facts) =>
  facts.lost.groups.flatMap((losses) =>
    losses[0].costly
      ? findingOf(
          losses.toSorted((a, b) => b.lostNs - a.lostNs),
          losses[0].costly,
          facts,
        )
      : [],
  );
