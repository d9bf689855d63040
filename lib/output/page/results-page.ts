// The list of a benchmark's or a profile's results, each with a summary of its archive.
import { basename } from 'node:path';
import { formatCount, formatTime, MISSING } from '../../base/numbers.js';
import { counted } from '../../base/words.js';
import type { ProfileData } from '../../protocol/profile-data.js';
import type { Section } from '../document.js';
import { type Html, markup } from './html.js';
import { sortableTable, toPage } from './page.js';

export interface ListedResult {
  title: string;
  status: string;
  timeNs?: number | null;
  /** Why there is no time. */
  untimed?: string;
  bytes?: number | null;
  profile?: ProfileData;
  /** The paths in `archive` and `reports` are relative to the page. */
  archive?: string;
  reports?: string[];
  /** The events that were counted. BenchKit's summary lists only fapp's, so it lacks perf's. */
  counted?: string[];
  /** Further labels and their values. Empty ones are left out. */
  facts: [string, string][];
}

function definitions(facts: [string, string | Html][]): Html {
  return markup`<dl>${facts.filter(([, value]) => value !== '').map(([label, value]) => markup`<dt>${label}</dt><dd>${value}</dd>`)}</dl>`;
}

function listRow({ title, status, timeNs = null, untimed, bytes = null, profile }: ListedResult, index: number): Html {
  const profiler = profile
    ? markup`${profile.tool} / ${profile.level}<small>${profile.report_format}, ${counted(profile.run_count, 'run')}</small>`
    : MISSING;
  return markup`<tr><td class="text"><a class="name" title="${title}" href="#result-${index}">${title}</a></td><td class="text">${status}</td><td class="text">${profiler}</td>
<td data-value="${timeNs ?? ''}">${untimed === undefined ? formatTime(timeNs) : markup`not timed<small>${untimed}</small>`}</td><td data-value="${bytes ?? ''}">${formatCount(bytes)}</td></tr>`;
}

const linkTo = (path: string, text: string): Html =>
  markup`<a href="./${path.split('/').map(encodeURIComponent).join('/')}">${text}</a>`;

function summary(
  { tool, level, report_format, run_count, events, ncu_options, report_kinds }: ProfileData,
  { archive, reports = [], counted: given = [] }: ListedResult,
): Html {
  return markup`<h3>PA Data Summary</h3>${definitions([
    ['Tool', tool],
    ['Level', level],
    ['Report format', report_format],
    ['Run count', String(run_count)],
    ['Events', (events.length > 0 ? events : given).join(', ')],
    ['ncu options', ncu_options.join(' ')],
    ['Report kinds', report_kinds.join(', ')],
    [
      'Reports',
      reports.length > 0 ? markup`${reports.map((path) => markup`<div>${linkTo(path, basename(path))}</div>`)}` : '',
    ],
    ['Archive', archive === undefined ? '' : linkTo(archive, archive)],
  ])}`;
}

export function resultsPage(title: string, results: ListedResult[]): string {
  const details = results.map((result, index): Section => ({
    panels: [
      {
        pageOnly: markup`<h2 id="result-${index}">${result.title}</h2>${definitions(result.facts)}${result.profile && summary(result.profile, result)}`,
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
