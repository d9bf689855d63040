// Filters a chart's frames by a label, and colours them by one.
import type { LabelColumn, Part, Track } from '../page/data.js';
import { choice, element } from './dom.js';

// page.css has this many label colours. More could not be told apart.
const COLORS = 7;

/** How the frames are drawn. A frame that is filtered out has NaN in `values`. */
export interface Look {
  values: Float64Array;
  parts: Part[];
}

function partsByLabel({ texts, codes }: LabelColumn, times: Float64Array): Part[] {
  const partOf = (name: string, color: string, has: (code: number) => boolean): Part => ({
    name,
    color,
    sides: [times.map((ns, row) => (has(codes[row]) ? ns : 0))],
  });
  const named = texts.slice(0, COLORS).map((text, own) => partOf(text, `label-${own}`, (code) => code === own));
  const isOther = (code: number): boolean => !(code < COLORS);
  return codes.some(isOther) ? [...named, partOf('others', 'unknown', isOther)] : named;
}

export class LabelControls {
  readonly views: HTMLElement[];
  readonly #filter: HTMLSelectElement;

  constructor({ labels = [], metrics, parts, steps }: Track, onLook: (look: Look) => void) {
    const [times] = metrics[0].sides;
    const filters = labels.flatMap((label) =>
      label.texts
        .map((text, code) => ({ label, text, code }))
        .sort((a, b) => a.text.localeCompare(b.text, 'en', { numeric: true })),
    );
    const change = (): void => {
      const only = this.#filter.selectedIndex > 0 ? filters[this.#filter.selectedIndex - 1] : undefined;
      onLook({
        values: only ? times.map((ns, row) => (only.label.codes[row] === only.code ? ns : NaN)) : times,
        parts: colour.selectedIndex > 0 ? partsByLabel(labels[colour.selectedIndex - 1], times) : parts,
      });
    };
    const colour = choice('Colour by', [steps ? 'step' : 'cause', ...labels.map(({ name }) => name)], change);
    this.#filter = choice(
      'Show',
      ['all frames', ...filters.map(({ label, text }) => `${label.name}: ${text}`)],
      change,
    );
    this.views = (labels.length > 0 ? [this.#filter, colour] : []).map((select) =>
      element('span', {}, `${select.ariaLabel} `, select),
    );
  }

  showAll(): void {
    if (this.#filter.selectedIndex === 0) return;
    this.#filter.selectedIndex = 0;
    this.#filter.dispatchEvent(new Event('change'));
  }
}
