// Figures as people read them. Times are UTC, as in a job's output.

const whole = new Intl.NumberFormat('en-US', {maximumFractionDigits: 0});
const exact = new Intl.NumberFormat('en-US', {maximumFractionDigits: 3});
const short = new Intl.NumberFormat('en-US', {notation: 'compact', maximumSignificantDigits: 3});
const share = new Intl.NumberFormat('en-US', {style: 'percent', maximumSignificantDigits: 2});

export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

/** @param {number} number */
export const count = (number) => whole.format(number);

/** @param {number} number */
export const figure = (number) => exact.format(number);

/** @param {number} number */
export const compact = (number) => short.format(number);

/** @param {number} number @param {string} noun */
export const counted = (number, noun) => `${count(number)} ${noun}${number === 1 ? '' : 's'}`;

/** @param {number} part @param {number} all */
export const percent = (part, all) => share.format(all > 0 ? part / all : 0);

/** @param {number} size */
export function bytes(size) {
  const power = Math.min(4, Math.floor(Math.log2(Math.max(size, 1)) / 10));
  const amount = size / 1024 ** power;
  return `${amount.toFixed(power > 0 && amount < 100 ? 1 : 0)} ${['B', 'KiB', 'MiB', 'GiB', 'TiB'][power]}`;
}

/** @param {number} ms @returns {string} */
export function duration(ms) {
  if (ms < 0) return `-${duration(-ms)}`;
  if (ms === 0) return '0';
  if (ms < SECOND) return `${Math.round(ms)}ms`;
  if (ms < MINUTE) return `${Number((ms / SECOND).toFixed(ms < 10 * SECOND ? 1 : 0))}s`;
  const [large, small, names] =
    ms < HOUR ? [MINUTE, SECOND, 'ms'] : ms < DAY ? [HOUR, MINUTE, 'hm'] : [DAY, HOUR, 'dh'];
  const rest = Math.floor((ms % large) / small);
  return `${Math.floor(ms / large)}${names[0]}${rest > 0 ? rest + names[1] : ''}`;
}

/** @param {number} time */
export const timestamp = (time) => new Date(time).toISOString().replace('T', ' ').replace(/(\.000)?Z$/, '');

/**
 * As much of a time as tells it from one `step` away.
 * @param {number} time @param {number} step
 */
export function clock(time, step) {
  const text = new Date(time).toISOString().replace('T', ' ');
  if (step >= DAY) return text.slice(0, 10);
  if (step >= 3 * HOUR) return text.slice(5, 16);
  return text.slice(11, step >= MINUTE ? 16 : step >= SECOND ? 19 : 23);
}
