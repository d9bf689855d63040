// C++ and TypeScript each have these numbers. The C++ side is compiled afresh and prints its own.
import { join } from 'node:path';
import { expect } from 'vitest';
import {
  BOX_LAYOUT,
  BoxLayout,
  Extra,
  RecordLayout,
  RingLayout,
  SheetLayout,
  TIME_ONLY,
  TrailerLayout,
} from '../../lib/protocol/black-box.ts';
import { CAUSES } from '../../lib/protocol/causes.ts';
import { MAX_EVENTS } from '../../lib/protocol/events.ts';
import { MAX_LABEL_BYTES, MAX_LABELS } from '../../lib/protocol/labels.ts';
import { LINK_KINDS, LinkPart, TrailerPart } from '../../lib/protocol/links.ts';
import { Figure, SampleLayout } from '../../lib/protocol/live.ts';
import { Misuse } from '../../lib/protocol/misuse.ts';
import { LEAST_PACKED_COUNT, MISSING_REASONS, THINNED, unpackCount } from '../../lib/protocol/packed-count.ts';
import { BETWEEN_WAITS, INACTIVE, STAGE_STATES } from '../../lib/protocol/stage-states.ts';
import * as format from '../../lib/protocol/format.ts';
import * as mailbox from '../../lib/protocol/mailbox.ts';
import { test } from '../support/project.js';
import { root } from '../support/tools.js';

test('the addon and the library agree on every number that they share', async ({ project }) => {
  const source = join(root, 'test/tools/print_protocol.cc');
  await project.succeed([process.env.CXX ?? 'c++', '-std=c++20', '-I', join(root, 'native'), source, '-o', 'print']);
  const { counts, ...native } = await project.json([project.path('print')]);
  const { FORMAT_VERSION, BlockType, KeyEncoding, RecordFlag, FieldEncoding, TallyNumber, ProfileKind, SampleFlag } =
    format;
  expect(native).toEqual({
    mailbox: { ...mailbox },
    format: { FORMAT_VERSION },
    // Only version 1 has calls blocks, and the addon no longer writes that.
    BlockType: { ...BlockType, calls: undefined },
    LoadFigure: format.LoadFigure,
    MemoryFigure: format.MemoryFigure,
    HoldingKind: format.HoldingKind,
    KeyEncoding,
    RecordFlag,
    Cause: Object.fromEntries(CAUSES.map((cause, index) => [cause, index])),
    LinkKind: Object.fromEntries(LINK_KINDS.map((kind, index) => [kind, index])),
    LinkPart,
    TrailerPart,
    Extra,
    TrailerLayout,
    SheetLayout,
    labels: { MAX_LABELS, MAX_LABEL_BYTES },
    FieldEncoding,
    TallyNumber,
    ProfileKind,
    SampleFlag,
    OpenCallsKind: format.OpenCallsKind,
    box: { BOX_LAYOUT, TIME_ONLY },
    BoxLayout,
    RingLayout,
    RecordLayout,
    Figure,
    SampleLayout,
    misuses: { kinds: Math.max(...Object.values(Misuse)) + 1, crossed: Misuse.crossed },
    stages: { states: STAGE_STATES.length, BETWEEN_WAITS, INACTIVE },
  });
  expect(counts).toMatchObject({ thinned: THINNED, zero: LEAST_PACKED_COUNT, MAX_EVENTS });
  expect([counts.unread, counts.zero, counts.estimatedSeven].map(unpackCount)).toEqual([NaN, 0, 7]);
  expect([counts.didNotRun, counts.unread].map((packed) => MISSING_REASONS[packed])).toEqual([
    expect.stringContaining('not on the PMU'),
    expect.stringContaining('could not be read'),
  ]);
});
