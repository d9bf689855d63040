// Joins the findings, the chart of one track and the picked frame.
import { formatCount } from '../../base/numbers.js';
import type { Link, Surroundings, Track } from '../page/data.js';
import { addHistogram, addScatter } from './distributions.js';
import { button, choice, element } from './dom.js';
import { findCall, keyAt, rowsOfFinding, rowsWithKey, worstOf } from './frames.js';
import { showPicked, whereabouts } from './picked.js';
import type { Scene } from './scene.js';
import { Timeline } from './timeline.js';

/** Previous and Next buttons for a list of frames. They are hidden unless there are several frames. */
class Stepper {
  readonly #position = element('output');
  readonly view: HTMLElement;
  #rows: number[] = [];
  #index = -1;

  constructor(
    readonly what: string,
    onPick: (row: number) => void,
  ) {
    const step = (label: string, by: number): HTMLElement =>
      Object.assign(
        button(label, () =>
          onPick(this.#rows.at((Math.max(this.#index, by < 0 ? 0 : -1) + by) % this.#rows.length) ?? 0),
        ),
        {
          ariaLabel: `${label} ${what}`,
        },
      );
    this.view = element(
      'span',
      { className: 'controls', hidden: true },
      step('Previous', -1),
      step('Next', 1),
      this.#position,
    );
  }

  show(rows: number[], picked = -1, where = ''): void {
    [this.#rows, this.#index, this.view.hidden] = [rows, rows.indexOf(picked), rows.length < 2];
    this.#position.value = `${this.#index < 0 ? '' : `${formatCount(this.#index + 1)} of `}${formatCount(rows.length)} ${this.what}${where}`;
  }
}

export class Explorer {
  readonly #scene: Scene;
  readonly #choice: HTMLSelectElement;
  readonly #title = element('h2');
  readonly #chart = element('div');
  readonly #input = element('input', { size: 12 });
  readonly #remark = element('output');
  readonly #heading = element('div', { className: 'controls', tabIndex: -1 });
  readonly #picked = element('div', { className: 'picked' });
  readonly #distributions = element('details', { className: 'distributions' });
  readonly #namesakes = new Stepper('with this id', (row) => this.#pick(row));
  readonly #selection = new Stepper('selected', (row) => this.#pick(row));
  #shown: { track: Track; timeline: Timeline } | undefined;
  #selected: { source: HTMLElement; rows: number[] } | undefined;

  constructor(
    readonly holder: HTMLElement,
    surroundings: Surroundings,
    readonly tracks: Track[],
  ) {
    this.#scene = { ...surroundings, tracks, pick: (track, row) => this.#pickFromWithin(track, row) };
    this.#choice = choice(
      'Scope',
      tracks.map(({ name }) => name),
      (index) => this.#show(tracks[index]),
    );
    this.#heading.append(
      element('h2', {}, element('label', {}, 'Frame ', this.#input)),
      this.#remark,
      this.#namesakes.view,
      this.#selection.view,
    );
    holder.append(
      element(
        'div',
        { className: 'chart' },
        element('div', { className: 'controls' }, this.#title, this.#choice),
        this.#chart,
      ),
      element('div', { className: 'frame' }, this.#heading, this.#picked, this.#distributions),
    );
    this.#input.addEventListener('change', () => this.#pickTyped());
    this.#distributions.addEventListener('toggle', () => this.#showDistributions());
  }

  trackOf(name: string): Track | undefined {
    return this.tracks.find((track) => track.name === name);
  }

  /** Picks the worst frame of the first finding. It does not select the finding, so no frames are dimmed. */
  start(first: Link | undefined): void {
    const track = (first?.to === 'frames' || first?.to === 'calls') && this.trackOf(first.track);
    if (track) this.#show(track, rowsOfFinding(track, this.#scene.threads, first).at(0));
    else this.#show(this.tracks[0]);
  }

  follow(link: Extract<Link, { track: string }>, source: HTMLElement): void {
    const track = this.trackOf(link.track) as Track;
    if (link.to === 'frame') {
      this.#show(track, findCall(track, this.#scene.threads, link.frame, link));
      this.#reveal();
    } else if (this.#selected?.source === source) {
      this.#select(undefined);
    } else {
      const rows = rowsOfFinding(track, this.#scene.threads, link);
      this.#show(track, rows.at(0));
      this.#select({ source, rows });
      this.#selection.show(rows, rows.at(0));
      this.#chart.querySelector<HTMLElement>('.timeline')?.focus({ preventScroll: true });
      this.#chart.parentElement?.scrollIntoView({ block: 'nearest' });
    }
  }

  /** Focusing the input would open a phone's keyboard, so the heading around it takes the focus. */
  #reveal(): void {
    this.#heading.focus({ preventScroll: true });
    const { top } = this.#heading.getBoundingClientRect();
    if (top < 0 || top > innerHeight / 2) this.#heading.scrollIntoView();
  }

  /** Picking redraws the clicked element. If the same lanes show the picked call, the focus returns to them. */
  #pickFromWithin(track: Track, row: number): void {
    const title = document.activeElement?.closest('.lanes')?.ariaLabel;
    this.#show(track, row);
    const lanes = [...this.#picked.querySelectorAll('.lanes')].find(({ ariaLabel }) => ariaLabel === title);
    const bar = lanes?.querySelector<HTMLElement>('[aria-current]');
    if (bar) bar.focus();
    else this.#reveal();
  }

  #select(selected: { source: HTMLElement; rows: number[] } | undefined): void {
    if (this.#selected) this.#selected.source.ariaPressed = 'false';
    if (selected) selected.source.ariaPressed = 'true';
    this.#selected = selected;
    this.#shown?.timeline.select(selected?.rows);
    this.#selection.show([]);
  }

  /** Without a row, it picks the worst. */
  #show(track: Track, row = worstOf(track, track.frame.keys())): void {
    if (track !== this.#shown?.track) {
      this.#select(undefined);
      this.#choice.selectedIndex = this.tracks.indexOf(track);
      this.#title.textContent = `Time per frame of${this.tracks.length > 1 ? '' : ` ${track.name}`}`;
      this.#chart.replaceChildren();
      this.#shown = { track, timeline: new Timeline(this.#chart, track, (picked) => this.#pick(picked)) };
      this.#distributions.replaceChildren(element('summary', {}, `The distribution of ${track.name}`));
      this.#showDistributions();
    }
    this.#pick(row);
  }

  #showDistributions(): void {
    if (!this.#shown || !this.#distributions.open || this.#distributions.children.length > 1) return;
    const [left, right] = [element('div'), element('div')];
    this.#distributions.append(element('div', { className: 'pair' }, left, right));
    addHistogram(left, this.#shown.track);
    addScatter(right, this.#shown.track, (row) => {
      this.#pick(row);
      this.#reveal();
    });
  }

  #pickTyped(): void {
    const track = this.#shown?.track;
    if (track) this.#pick(worstOf(track, rowsWithKey(track, this.#input.value.trim())));
  }

  #pick(row: number | undefined): void {
    if (!this.#shown) return;
    const { track, timeline } = this.#shown;
    timeline.mark(row);
    this.#selection.show(this.#selected?.rows ?? [], row);
    const where = track.outline ? ' in the outline' : '';
    this.#namesakes.show(row === undefined ? [] : rowsWithKey(track, keyAt(track, row)), row, where);
    if (row === undefined) {
      this.#remark.value = `There is no such frame${where}.${where && ' --since and --until give a page of a shorter stretch.'}`;
      this.#picked.replaceChildren();
    } else {
      [this.#input.value, this.#remark.value] = [keyAt(track, row), whereabouts(this.#scene, track, row)];
      showPicked(this.#picked, this.#scene, track, row);
    }
  }
}
