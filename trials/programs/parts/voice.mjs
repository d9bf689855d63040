import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import OpusScript from 'opusscript';

const [RATE, SAMPLES] = [48_000, 960];

/** @returns {Promise<() => void>} a function that encodes 20 ms of a tone, and sends it to this program's own socket */
export async function openVoiceChannel() {
  const encoder = new OpusScript(RATE, 1);
  const tone = Int16Array.from({ length: SAMPLES }, (_, at) => 8000 * Math.sin((2 * Math.PI * 500 * at) / RATE));
  const socket = createSocket('udp4').bind(0, '127.0.0.1').unref();
  await once(socket, 'listening');
  return () => socket.send(encoder.encode(Buffer.from(tone.buffer), SAMPLES), socket.address().port, '127.0.0.1');
}
