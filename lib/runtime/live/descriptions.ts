// What a live metric is. That seldom changes, so it is worked out once.
import { causeColumn, CAUSES, unseenCauses } from '../../protocol/causes.js';
import { isTime } from '../../protocol/generic-events.js';
import { STAGE_STATES } from '../../protocol/stage-states.js';
import type { EventStatus, NativeMetric } from '../addon/types.js';
import { type Declaration, fullNameOf } from '../instrument/declaration.js';
import type { Metric } from './metric.js';

export type Description = Pick<
  Metric,
  'uid' | 'parentUid' | 'name' | 'kind' | 'units' | 'info' | 'groupName' | 'device' | 'unavailable'
> & { labels?: readonly string[] };

function eventsOf(metric: NativeMetric | undefined): EventStatus[] {
  return metric?.events ? (JSON.parse(metric.events) as EventStatus[]) : [];
}

function unavailableOf(metric: NativeMetric): Description['unavailable'] {
  const reasons = eventsOf(metric).flatMap(({ name, source, reason = '' }) =>
    source === 'none' ? [[name, reason] as const] : [],
  );
  if (metric.sight)
    for (const [cause, reason] of unseenCauses(JSON.parse(metric.sight) as string[], 'linked'))
      reasons.push([causeColumn(cause), reason]);
  return reasons.length > 0 ? Object.fromEntries(reasons) : undefined;
}

/** `whole` is the metric that it is a part of. An event has `info` only if all its counts are estimates. */
export function describe(metric: NativeMetric, whole: NativeMetric | undefined): Description {
  const declaration = JSON.parse(metric.declaration) as Declaration;
  const { uid, part, partName } = metric;
  const as = (kind: Metric['kind'], name: string, units: string, info = ''): Description => ({
    uid,
    parentUid: part === 'whole' ? (declaration.parentId ?? null) : metric.wholeUid,
    name,
    kind,
    units,
    info,
    groupName: declaration.group ?? declaration.domain,
    device: part === 'whole' && metric.device ? (JSON.parse(metric.device) as Declaration).name : undefined,
    unavailable: unavailableOf(metric),
    labels: part === 'whole' && declaration.labels?.length ? declaration.labels : undefined,
  });
  switch (part) {
    case 'field':
      return as(part, declaration.fields?.[Number(partName)] ?? '', '');
    case 'cause':
      return as(part, causeColumn(CAUSES[Number(partName)]), 'ns', 'A part of the time of the calls that have it');
    case 'share':
      return as(part, STAGE_STATES[Number(partName)], '1', "A share of the stage's active time");
    case 'event': {
      const approximate = eventsOf(whole).find(({ name }) => name === partName)?.approximate;
      return as(part, partName, isTime(partName) ? 'ns' : 'count', approximate);
    }
    case 'whole': {
      const units = declaration.kind === 'gauge' ? (declaration.units ?? '') : 'ns';
      return as(declaration.kind as Metric['kind'], fullNameOf(declaration), units, declaration.info);
    }
  }
}
