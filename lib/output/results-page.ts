// The list of a benchmark's or a profile's results, each with a summary of its archive.
import { formatCount, formatTime, MISSING } from '../base/numbers.js';
import { counted } from '../base/words.js';
import type { ProfileData } from '../protocol/profile-data.js';
import type { Section } from './document.js';
import { type Html, markup } from './html.js';
import { sortableTable, toPage } from './page.js';

export interface ListedResult {
  title: string;
  status: string;
  timeNs?: number | null;
  bytes?: number | null;
  profile?: ProfileData;
  /** Relative to the page. */
  archive?: string;
  /** Further labels and their values. Empty ones are left out. */
  facts: [string, string][];
}

function definitions(facts: [string, string | Html][]): Html {
  return markup`<dl>${facts.filter(([, value]) => value !== '').map(([label, value]) => markup`<dt>${label}</dt><dd>${value}</dd>`)}</dl>`;
}

function listRow({ title, status, timeNs = null, bytes = null, profile }: ListedResult, index: number): Html {
  const profiler = profile
    ? markup`${profile.tool} / ${profile.level}<small>${profile.report_format}, ${counted(profile.run_count, 'run')}</small>`
    : MISSING;
  return markup`<tr><td class="text"><a href="#result-${index}">${title}</a></td><td class="text">${status}</td><td class="text">${profiler}</td>
<td data-value="${timeNs ?? ''}">${formatTime(timeNs)}</td><td data-value="${bytes ?? ''}">${formatCount(bytes)}</td></tr>`;
}

function summary(
  { tool, level, report_format, run_count, events, ncu_options, report_kinds }: ProfileData,
  archive?: string,
): Html {
  const link =
    archive === undefined
      ? ''
      : markup`<a href="./${archive.split('/').map(encodeURIComponent).join('/')}">${archive}</a>`;
  return markup`<h3>PA Data Summary</h3>${definitions([
    ['Tool', tool],
    ['Level', level],
    ['Report format', report_format],
    ['Run count', String(run_count)],
    ['Events', events.join(', ')],
    ['ncu options', ncu_options.join(' ')],
    ['Report kinds', report_kinds.join(', ')],
    ['Archive', link],
  ])}`;
}

export function resultsPage(title: string, results: ListedResult[]): string {
  const details = results.map(({ title: name, facts, profile, archive }, index): Section => ({
    panels: [
      {
        pageOnly: markup`<h2 id="result-${index}">${name}</h2>${definitions(facts)}${profile && summary(profile, archive)}`,
      },
    ],
  }));
  return toPage(title, [
    {
      panels: [
        {
          pageOnly: sortableTable(
            'Results',
            ['result', 'status', 'profiler', 'time', 'output bytes'],
            3,
            results.map(listRow),
          ),
        },
      ],
    },
    ...details,
  ]);
}
