// The script of every page that framescope writes.
import type { Flame, Link, OverTime, PageComponent, Surroundings, Track } from '../page/data.js';
import { painted } from './dom.js';
import { Explorer } from './explorer.js';
import { FlameGraph } from './flames.js';
import { showOverTime } from './over-time.js';
import { enhanceTable } from './tables.js';
import { explainTerms, markTerms } from './terms.js';
import { dataIn } from './unpack.js';

const all = (selector: string): HTMLElement[] => [...document.querySelectorAll<HTMLElement>(selector)];
const linkOf = (source: HTMLElement): Link => JSON.parse(source.dataset.link ?? '') as Link;

/** What is folded away is drawn only once it is opened. */
function whenOpen(holder: HTMLElement, draw: () => void): void {
  const fold = holder.closest('details');
  if (fold && !fold.open) fold.addEventListener('toggle', draw, { once: true });
  else draw();
}

function open(fold: HTMLDetailsElement): void {
  fold.open = true;
  fold.querySelector('summary')?.focus();
  fold.scrollIntoView();
}

async function startExplorer(): Promise<Explorer | undefined> {
  const holder = all('.explorer').at(0);
  if (!holder) return undefined;
  const [surroundings, ...tracks] = (await dataIn(holder)) as [Surroundings, ...Track[]];
  const explorer = new Explorer(holder, surroundings, tracks);
  explorer.start(all('.findings [data-link]').map(linkOf).at(0));
  return explorer;
}

async function start(): Promise<void> {
  // The bar of CPU time is painted first, so that its components get the colours that differ most.
  for (const part of all('[data-component]'))
    painted(part, { color: JSON.parse(part.dataset.component ?? '') as PageComponent });
  for (const table of document.querySelectorAll('table')) enhanceTable(table);
  const graphs = new Map<Element | null, FlameGraph>();
  for (const holder of all('.flames')) {
    const [{ flames }] = (await dataIn(holder)) as [{ flames: Flame[] }];
    graphs.set(holder.closest('section'), new FlameGraph(holder, flames));
  }
  for (const holder of all('.over-time')) {
    const [runs] = (await dataIn(holder)) as [OverTime[]];
    whenOpen(holder, () => showOverTime(holder, runs));
  }
  const explorer = await startExplorer();
  const folds = new Map(all('details[data-name]').map((fold) => [fold.dataset.name, fold as HTMLDetailsElement]));

  function actionOf(source: HTMLElement): (() => void) | false | undefined {
    const [link, section] = [linkOf(source), source.closest('section')];
    if (link.to === 'function') return graphs.has(section) && (() => graphs.get(section)?.find(link.name));
    if (link.to !== 'section') return explorer?.trackOf(link.track) && (() => explorer.follow(link, source));
    const fold = folds.get(link.name);
    return fold && (() => open(fold));
  }
  for (const source of all('[data-link]')) {
    const action = actionOf(source);
    // The page had no room for the link's target, so the link becomes plain text in a table, and vanishes elsewhere.
    if (!action) source.replaceWith(source.closest('table') ? source.textContent : '');
    else source.addEventListener('click', action);
  }
  markTerms(document.body);
  explainTerms();
  document.body.dataset.ready = 'true';
}

void start();
