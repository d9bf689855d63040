import framescope = require('framescope');

export const name: string = framescope.nameThread('decode', { index: 1 });
// @ts-expect-error an index is a number
framescope.nameThread('decode', { index: 'one' });
