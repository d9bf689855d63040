// Sends four seconds of speech, a packet every 20 ms.
import { pbkdf2Sync } from 'node:crypto';
import { setTimeout as delay } from 'node:timers/promises';
import { openVoiceChannel } from './parts/voice.mjs';

const [PACKETS, PERIOD_MS] = [200, 20];
const watchesClock = process.argv[2] === 'fixed';
const send = await openVoiceChannel();

function sendPacket() {
  pbkdf2Sync('secret', 'nonce', 3000, 32, 'sha256');
  send();
}

const start = performance.now();
for (let sent = 1; sent <= PACKETS; sent++) {
  sendPacket();
  await delay(watchesClock ? Math.max(0, start + sent * PERIOD_MS - performance.now()) : PERIOD_MS);
}
console.log(`behind at the end: ${Math.max(0, Math.round(performance.now() - start - PACKETS * PERIOD_MS))} ms`);
