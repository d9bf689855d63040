// A place in a video or a sound, as players show it.

const twoDigits = (count: number): string => (count < 10 ? `0${count}` : `${count}`);

/** `00:08.033`, or `1:02:08.033` from the first hour on. */
export function toTimecode(ms: number): string {
  const whole = Math.round(ms);
  if (whole < 0) return `-${toTimecode(-whole)}`;
  const rest = whole % 1000;
  const seconds = (whole - rest) / 1000;
  const hours = seconds >= 3600 ? `${Math.floor(seconds / 3600)}:` : '';
  return `${hours}${twoDigits(Math.floor(seconds / 60) % 60)}:${twoDigits(seconds % 60)}.${rest < 100 ? '0' : ''}${twoDigits(rest)}`;
}

/** NaN if it is no timecode. */
export function msOfTimecode(text = ''): number {
  const [, sign, hours = '0', minutes, seconds, ms] = /^(-?)(?:(\d+):)?(\d\d):(\d\d)\.(\d{3})$/.exec(text) ?? [];
  return (sign ? -1 : 1) * (1000 * (3600 * Number(hours) + 60 * Number(minutes) + Number(seconds)) + Number(ms));
}
