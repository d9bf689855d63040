// A place in a video or a sound, as players show it.

const padded = (count: number, digits = 2): string => String(count).padStart(digits, '0');

/** `00:08.033`, or `1:02:08.033` from the first hour on. */
export function toTimecode(ms: number): string {
  const whole = Math.abs(Math.round(ms));
  const [hours, minutes, seconds] = [3_600_000, 60_000, 1000].map((unit) => Math.floor(whole / unit));
  const start = `${ms < 0 && whole > 0 ? '-' : ''}${hours > 0 ? `${hours}:` : ''}`;
  return `${start}${padded(minutes % 60)}:${padded(seconds % 60)}.${padded(whole % 1000, 3)}`;
}

/** NaN if it is no timecode. */
export function msOfTimecode(text = ''): number {
  const [, sign, hours = '0', minutes, seconds, ms] = /^(-?)(?:(\d+):)?(\d\d):(\d\d)\.(\d{3})$/.exec(text) ?? [];
  return (sign ? -1 : 1) * (1000 * (3600 * Number(hours) + 60 * Number(minutes) + Number(seconds)) + Number(ms));
}
