// Charts the first figure of an output whose rows are windows: over time, and by key in the newest window.

import {draw, series, timeChart} from './charts.js';
import {byId, element, setChildren, setText} from './dom.js';
import {count, timestamp} from './format.js';
import {distinctLabels, keyName} from './labels.js';
import {drawRanks} from './ranks.js';

const TONES = ['accent', 'blue', 'amber', 'violet', 'red', 'muted'];

const chart = timeChart('windows-chart');

/**
 * Each key's windows as a table would hold them: a correction replaces, and a retraction deletes.
 * @param {RecentRows} recent
 */
function pointsByKey({keyFields, figure, rows}) {
  /** @type {Map<string, Row>} */
  const current = new Map();
  for (const row of rows) {
    const id = JSON.stringify([...keyFields, 'window_start', 'window_end'].map((field) => row[field]));
    if (row.change === 'retraction') current.delete(id);
    else current.set(id, row);
  }
  /** @type {Map<string, Point[]>} */
  const byKey = new Map();
  for (const row of current.values()) {
    const key = keyFields.map((field) => row[field]).join(', ');
    byKey.set(key, [...(byKey.get(key) || []), {x: Date.parse(row.window_end), y: Number(row[figure])}]);
  }
  return byKey;
}

/** @param {Map<string, Point[]>} byKey @param {string} figure */
function drawOverTime(byKey, figure) {
  /** @param {Point[]} points */
  const total = (points) => points.reduce((sum, point) => sum + point.y, 0);
  const top = [...byKey].sort((left, right) => total(right[1]) - total(left[1])).slice(0, TONES.length);
  top.sort(([left], [right]) => left.localeCompare(right));
  setText('windows-caption', `${figure}, by the end of the window` +
    (byKey.size > top.length ? `, for the top ${top.length} of the ${count(byKey.size)} keys in the latest rows` : ''));
  const names = top.length > 1 ? distinctLabels(top.map(([key]) => keyName(key)), 40) : [figure];
  setChildren('windows-legend',
    top.length > 1 ? names.map((name, index) => element('span', `key rule ${TONES[index]}`, name)) : []);
  draw(chart, top.map(([, points], index) =>
    series(names[index], TONES[index], points.sort((one, other) => one.x - other.x), top.length === 1)));
}

/** @param {RecentRows} recent */
export function drawWindows(recent) {
  const byKey = recent.figure ? pointsByKey(recent) : new Map();
  const ranked = recent.newestEnd !== null && recent.top.length > 1;
  // With many keys, the latest rows reach back only a window or two, which makes no line.
  const ends = new Set([...byKey.values()].flat().map((point) => point.x));
  const lined = ends.size >= (ranked ? 3 : 1);
  byId('windows').hidden = !ranked && !lined;
  byId('over-time').hidden = !lined;
  byId('by-key').hidden = !ranked;
  if (lined) drawOverTime(byKey, recent.figure);
  if (!ranked) return;
  setText('top-caption', `${recent.figure}, for the top keys of the window to ${timestamp(Number(recent.newestEnd))}`);
  drawRanks('top-keys', 'accent', recent.top);
}
