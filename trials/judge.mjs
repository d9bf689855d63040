// Holds what framescope printed against a trial's answer.

export const SCREEN = { columns: 100, lines: 24 };
export const VERDICTS = /** @type {const} */ (['true', 'partly true', 'silent', 'false']);

/** @typedef {{ verdict: (typeof VERDICTS)[number], why: string }} Judgement */

/**
 * The sentences of the first screen. They end where the tables begin, because a table lists the innocent too.
 * @param {string} output
 * @returns {{ text: string, findings: string[] }}
 */
function readScreen(output) {
  const blocks = output.split('\n').slice(0, SCREEN.lines).join('\n').split(/\n\n+/);
  const firstTable = blocks.findIndex((block) => /\S {2,}\S/.test(block));
  const paragraphs = (firstTable < 0 ? blocks : blocks.slice(0, firstTable))
    .flatMap((block) => block.split(/\n(?=\d+\. )/))
    .map((paragraph) => paragraph.replaceAll(/\s+/g, ' ').trim())
    // A program that is named for its fault must not give the answer away.
    .map((paragraph) => paragraph.replaceAll(/[\w./-]+\.mjs/g, 'FILE'));
  return { text: paragraphs.join('\n'), findings: paragraphs.filter((paragraph) => /^\d+\. /.test(paragraph)) };
}

/** @type {(statements: Record<string, RegExp>, text: string) => string[]} */
const saidIn = (statements, text) => Object.keys(statements).filter((what) => statements[what].test(text));

/**
 * @param {string} output
 * @param {Pick<import('./trial.mjs').Trial, 'names' | 'may' | 'never'>} answer
 * @param {number} [gain] how many times as fast the twin was, if it follows the advice
 * @returns {Judgement}
 */
export function judge(output, { names, may, never }, gain) {
  const { text, findings } = readScreen(output);
  const wrong = saidIn(never, text);
  if (wrong.length > 0) return { verdict: 'false', why: `says ${wrong.join(', and ')}` };

  const stray = findings.find((finding) => [...saidIn(names, finding), ...saidIn(may, finding)].length === 0);
  if (stray) return { verdict: 'false', why: `finds something else: ${stray}` };

  // The twin must get half of the way to the promise, and not a quarter beyond it.
  const promised = Number(/up to ([\d.]+) times as fast/.exec(text)?.[1]);
  if (gain < (1 + promised) / 2 || gain > 1.25 * promised)
    return { verdict: 'false', why: `promises ${promised} times, and its twin gains ${gain.toFixed(2)}` };

  const named = saidIn(names, text);
  const lacking = Object.keys(names).filter((what) => !named.includes(what));
  if (lacking.length === 0) return { verdict: 'true', why: '' };
  return { verdict: named.length > 0 ? 'partly true' : 'silent', why: `lacks ${lacking.join(', ')}` };
}
