// Sends three seconds of speech, and keeps to the clock.
import { paced } from './parts/pace.mjs';
import { openVoiceChannel } from './parts/voice.mjs';

const send = await openVoiceChannel();

function sendPacket() {
  send();
}

const ticks = paced(150, 20);
while (!(await ticks.next()).done) sendPacket();
