// A voice bot sends a packet every 20 ms, and saves its state now and then.
import { setImmediate as nextTurn } from 'node:timers/promises';
import { paced } from './parts/pace.mjs';
import { openVoiceChannel } from './parts/voice.mjs';

const [PERIOD_MS, SAVING_MS] = [20, 42];
const savesInPieces = process.argv[2] === 'fixed';
const rooms = Array.from({ length: 2000 }, (_, id) => ({ id, name: `room ${id}` }));
const send = await openVoiceChannel();

async function saveState() {
  for (const end = performance.now() + SAVING_MS; performance.now() < end;) {
    JSON.stringify(rooms);
    if (savesInPieces) await nextTurn();
  }
}

function sendPacket() {
  send();
}

setInterval(saveState, 715).unref();
const start = performance.now();
let missed = 0;
for await (const index of paced(250, PERIOD_MS)) {
  if (performance.now() - start > (index + 1) * PERIOD_MS) missed++;
  sendPacket();
}
console.log(`missed ticks: ${missed}`);
