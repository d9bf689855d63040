import { readFileSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect } from 'vitest';
import { StackOwners } from '../../lib/analysis/stacks/stack-owners.ts';
import { ElfFile } from '../../lib/symbols/elf.ts';
import { Image } from '../../lib/symbols/owners/image.ts';
import { ownershipFinderOf } from '../../lib/symbols/owners/owners.ts';
import { test } from '../support/project.js';
import { needInstalled, needProgram, root } from '../support/tools.js';

// A listed function has a `!`. Those without an owner are reached from outside too.
const TRUTH = {
  blurFrame: '!blur',
  blurSlice: 'blur',
  sharpenFrame: '!sharpen',
  convolve: 'emboss sharpen',
  sinkFrame: '!abuffersink buffersink',
  decodeH264: '!h264',
  decodeRows: 'h264',
  decodeAac: '!aac',
  copyPlane: undefined,
  passThrough: undefined,
  onThread: undefined,
  threadLoop: undefined,
  transcode: undefined,
};
const ARM64 = ['-target', 'aarch64-linux-gnu'];
const SHARED = ['-shared', '-fPIC'];

const namesOf = (ownership) => ownership?.owners.map(({ name }) => name).sort();
const inWords = (ownership) => ownership && (ownership.isListed ? '!' : '') + namesOf(ownership).join(' ');

/** The result reads a copy of the file, and uses its symbols only to know where to ask. */
async function build(project, compiler) {
  await project.succeed([...compiler, '-std=c++20', '-O2', join(root, 'test/tools/media_tables.cc'), '-o', 'media']);
  // To link C++, zig would first build its standard library.
  if (compiler[0] === 'zig') {
    renameSync(project.path('media'), project.path('media.o'));
    await project.succeed(['zig', 'cc', ...ARM64, '-shared', '-nostdlib', 'media.o', '-o', 'media']);
  }
  const { stdout } = await project.succeed(['readelf', '-sW', 'media']);
  const addressOf = (name) => Number.parseInt(new RegExp(`: (\\w+) .* ${name}$`, 'm').exec(stdout)[1], 16);
  const ownersIn = (path) => {
    const file = ElfFile.open(project.path(path));
    const find = file ? ownershipFinderOf(file) : () => undefined;
    return Object.fromEntries(Object.keys(TRUTH).map((name) => [name, find(addressOf(name))]));
  };
  return ownersIn;
}

test.for(
  Object.entries({
    'a library': ['c++', ...SHARED],
    'a library with packed relocations': ['c++', ...SHARED, '-Wl,-z,pack-relative-relocs'],
    'a program': ['c++', '-fPIE', '-pie'],
    'a static program': ['c++', '-fno-pic', '-static'],
    'an arm64 library': ['zig', 'c++', ...ARM64, '-fno-sanitize=all', '-fPIC', '-c'],
  }),
)('in %s, a function belongs to those that alone lead to it', async ([, compiler], { project, skip }) => {
  needProgram(skip, compiler[0]);
  const owners = (await build(project, compiler))('media');
  expect(Object.fromEntries(Object.entries(owners).map(([name, found]) => [name, inWords(found)]))).toEqual(TRUTH);
});

test("Debian's arm64 filters have their listed functions and their slices, and the exported ones are nobody's", ({
  skip,
}) => {
  const file = ElfFile.open(needInstalled(skip, 'guest/libavfilter.so'));
  const [find, [starts]] = [ownershipFinderOf(file), new Image(file).functions()];
  const found = new Set(Array.from(starts, (start) => inWords(find(start))));
  for (const name of ['nlmeans', 'hqdn3d', 'unsharp', 'gblur', 'deband'])
    expect([found.has(`!${name}`), found.has(name)]).toEqual([true, true]);
  const exported = [...starts].filter((start) => /^(avfilter_graph|av_buffers)/.test(file.symbolAt(start) ?? ''));
  expect([exported.length > 20, exported.flatMap((start) => find(start) ?? [])]).toEqual([true, []]);
});

test('damage to a library costs owners, and never throws or gives a function to another', async ({ project }) => {
  const ownersIn = await build(project, ['c++', ...SHARED]);
  const [sound, whole] = [readFileSync(project.path('media')), ownersIn('media')];
  // Without the call that makes it common code, it is the filter's that lists it.
  whole.passThrough = { owners: [{ name: 'null' }] };
  const { sections } = ElfFile.open(project.path('media'));
  // A name that is spelled otherwise in the file is its name. So the texts are spared.
  const texts = sections.find(({ offset, size }) => sound.subarray(offset, offset + size).includes('Takes sound.'));
  const places = [
    { offset: 0, size: 64 },
    { offset: sound.length - 64 * sections.length, size: 64 * sections.length },
  ]
    .concat(sections.filter((section) => section.flags !== 0 && section !== texts && section.size > 0))
    .map(({ offset, size }) => fc.integer({ min: offset, max: offset + size - 1 }));
  const changes = fc.array(fc.tuple(fc.oneof(...places), fc.nat(255)), { minLength: 1, maxLength: 8 });
  const lengths = fc.oneof({ arbitrary: fc.constant(sound.length), weight: 9 }, fc.nat(sound.length));
  let named = 0;
  fc.assert(
    fc.property(changes, lengths, (bytes, length) => {
      const damaged = Buffer.from(sound);
      for (const [at, byte] of bytes) damaged[at] = byte;
      for (const [name, found] of Object.entries(ownersIn(project.write('damaged', damaged.subarray(0, length))))) {
        // Only a listed function can bring an owner into a report.
        if (!found?.isListed) continue;
        named++;
        expect(namesOf(found).filter((each) => namesOf(whole[name])?.includes(each))).not.toEqual([]);
      }
    }),
  );
  expect(named).toBeGreaterThan(0);
});

/** Each stack is its thread, and then its functions from the outside in, as `library.name:owners`. `~` is a guess. */
function ownersOf(stacks, mentions = []) {
  const functions = new Map();
  const stepOf = (word) => {
    const [name, owners] = word.replace('~', '').split(':');
    if (!functions.has(name)) functions.set(name, { name, module: name.split('.')[0], language: 'native' });
    const toOwner = (each) => ({ kind: /^(lavfi|mov)$/.test(each) ? 'format' : 'filter', name: each });
    const ownership = owners && {
      isListed: owners.startsWith('!'),
      owners: owners.replace('!', '').split(',').map(toOwner),
    };
    return { function: functions.get(name), ownership, isGuessed: word.includes('~') };
  };
  const seen = stacks.map((text) => {
    const [thread, ...words] = text.split(' ');
    return { steps: words.map(stepOf), threads: new Set([thread]), isCut: false };
  });
  const owners = new StackOwners(seen, new Set(mentions));
  return seen.map((stack) => owners.of(stack)?.owner.name);
}

test.for([
  ["a slice is its filter's", ['1 av.a:!blur', '2 av.loop av.slice:blur'], ['blur', 'blur']],
  ['a filter that nothing shows to have run is not named', ['2 av.loop av.slice:blur'], [undefined]],
  ['shared code is narrowed by what it calls', ['1 av.a:!bwdif,yadif av.b:yadif'], ['yadif']],
  ["shared code alone is nobody's", ['1 av.a:!bwdif,yadif'], [undefined]],
  ['the command tells which of two ran', ['1 av.a:!lut,lutyuv'], ['lutyuv'], ['lutyuv']],
  ['two that both ran are named together', ['1 av.a:!bass,lowpass,treble'], ['bass or lowpass'], ['lowpass', 'bass']],
  ['a format that is only asked about a file did not run', ['1 av_probe_input_format3 av.a:!mov'], [undefined]],
  ['variants go by their stem', ['1 av.a:!scale2ref,scale'], ['scale']],
  ['a filter inside a format is the filter', ['1 av.a:!lavfi av.b:!blur'], ['blur']],
  ['a filter that borrows a function keeps its time', ['1 av.a:!blur av.b:!sharpen'], ['blur']],
  [
    'a helper gets the one owner that also ran its function',
    ['1 av.a:!scale av.rows', '2 av.loop av.rows'],
    ['scale', 'scale'],
  ],
  ['or its library', ['1 av.a:!scale sws.init', '2 av.loop sws.rows'], ['scale', 'scale']],
  [
    'but not if two did',
    ['1 av.a:!blur av.copy', '1 av.b:!scale av.copy', '2 av.loop av.copy'],
    ['blur', 'scale', undefined],
  ],
  [
    'a guess does not lead into another library',
    ['1 av.a~:!h264 x265.rows', '2 x265.loop x265.rows'],
    [undefined, undefined],
  ],
  ['and teaches nothing', ['1 av.a~:!h264 av.rows', '2 av.loop av.rows'], ['h264', undefined]],
  ['the thread that calls owners is no helper', ['1 av.a:!blur av.copy', '1 av.main av.copy'], ['blur', undefined]],
])('%s', ([, stacks, owners, mentions]) => {
  expect(ownersOf(stacks, mentions)).toEqual(owners);
});
