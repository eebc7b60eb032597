// Tells what became of the newest record on view, and shows each of its sliding windows on a line of its own.

import {bar, byId, element, setChildren, setText} from './dom.js';
import {clock, count, counted, timestamp, DAY, HOUR, SECOND} from './format.js';
import {keyName} from './labels.js';

const LISTED_WINDOWS = 10;

/** @param {NewestRecord} record @param {boolean} slides */
function story({fate, reach}, slides) {
  if (!slides || !reach) {
    if (fate === 'late') return 'is late: its window had been forgotten';
    return fate === 'corrected' ? 'is counted by a correction' : 'is counted';
  }
  const windows = counted(reach.windows, 'window');
  if (fate === 'late') return `is late: it missed its ${windows}`;
  if (fate === 'partlyLate') return `missed ${count(reach.missed)} of its ${windows}`;
  return `is counted in ${windows}${fate === 'corrected' ? ', with a correction' : ''}`;
}

/** @param {number} time @param {NonNullable<NewestRecord['reach']>} reach @param {Scene} scene */
function windowLines(time, {firstStart, windows, missed}, {size, hop}) {
  const span = (windows - 1) * hop + size;
  const step = [DAY, 3 * HOUR, SECOND].find((unit) => hop % unit === 0 && size % unit === 0) || 1;
  const listed = Math.min(windows, LISTED_WINDOWS);
  return Array.from({length: listed}, (_, line) => {
    const index = Math.round(line * (windows - 1) / Math.max(1, listed - 1));
    const start = firstStart + index * hop;
    const track = bar(index < missed ? 'red' : 'accent', index * hop / span, (index * hop + size) / span);
    const moment = element('span', 'moment');
    moment.style.left = `${100 * (time - firstStart) / span}%`;
    track.append(moment);
    const name = `${clock(start, step)} to ${clock(start + size, step)}${index < missed ? ', missed' : ''}`;
    return element('li', '', element('span', 'name', name), track);
  });
}

/** @param {Scene} scene */
export function showNewestRecord(scene) {
  const record = scene.newest;
  byId('record').hidden = !record;
  if (!record) return;
  const reach = scene.hop > 0 && record.reach;
  const key = record.key || scene.keys.length > 1 ? `, of ${keyName(record.key)}` : '';
  const some = reach && reach.windows > LISTED_WINDOWS ? ` Here are ${LISTED_WINDOWS} of them.` : '';
  setText('record-story', `The circled record (arrival ${count(record.arrival)}${key}, at ${timestamp(record.time)}) ` +
    `${story(record, scene.hop > 0)}.${some}`);
  setChildren('record-windows', reach ? windowLines(record.time, reach, scene) : []);
}
