// The latest rows of the output that the user has chosen.

import {draw, drawRanks, rankChart, series, timeChart} from './charts.js';
import {api, byId, element, setChildren, setTable, setText} from './dom.js';
import {clipped, compact, count, counted, timestamp} from './format.js';

const TABLE_ROWS = 50;
const TONES = ['accent', 'blue', 'amber', 'violet', 'red', 'muted'];
const WINDOW_FIELDS = ['window_start', 'window_end', 'change'];

const chart = timeChart('windows-chart');
const keysChart = rankChart('keys-chart');
let chosen = '';

/**
 * The rows as a table would hold them: a correction replaces, and a retraction deletes.
 * @param {RecentRows} recent
 */
export function currentWindows({keyFields, rows}) {
  /** @type {Map<string, Row>} */
  const current = new Map();
  for (const row of rows) {
    const id = JSON.stringify([...keyFields, 'window_start', 'window_end'].map((field) => row[field]));
    if (row.change === 'retraction') current.delete(id);
    else current.set(id, row);
  }
  return [...current.values()];
}

/**
 * Charts the first figure of each window, for the keys with the most.
 * @param {RecentRows} recent
 */
function drawWindows(recent) {
  const first = recent.rows[0] || {};
  const keyFields = recent.keyFields.filter((field) => !WINDOW_FIELDS.includes(field));
  const figure = Object.keys(first).find((field) => typeof first[field] === 'number' && !keyFields.includes(field));
  byId('windows').hidden = !('window_end' in first) || !figure;
  if (byId('windows').hidden || !figure) return;

  /** @type {Map<string, Point[]>} */
  const byKey = new Map();
  for (const row of currentWindows(recent)) {
    const key = keyFields.map((field) => row[field]).join(', ');
    byKey.set(key, [...(byKey.get(key) || []), {x: Date.parse(row.window_end), y: Number(row[figure])}]);
  }
  // With many keys, the latest rows reach back only a window or two, which makes no line.
  const ends = new Set([...byKey.values()].flat().map((point) => point.x));
  const ranked = byKey.size > 1 && ends.size < 3;
  byId('over-time').hidden = ranked;
  byId('by-key').hidden = !ranked;
  if (ranked) drawNewestWindow(byKey, figure, Math.max(...ends));
  else drawOverTime(byKey, figure);
}

/** @param {Map<string, Point[]>} byKey @param {string} figure @param {number} end */
function drawNewestWindow(byKey, figure, end) {
  setText('windows-caption', `${figure} in the window to ${timestamp(end)}, for the top keys among the latest rows`);
  drawRanks(keysChart, 'accent', [...byKey].flatMap(([key, points]) =>
    points.filter(({x}) => x === end).map(({y}) => /** @type {[string, number]} */ ([key, y]))));
}

/** @param {Map<string, Point[]>} byKey @param {string} figure */
function drawOverTime(byKey, figure) {
  /** @param {Point[]} points */
  const total = (points) => points.reduce((sum, point) => sum + point.y, 0);
  const top = [...byKey].sort((left, right) => total(right[1]) - total(left[1])).slice(0, TONES.length);
  top.sort(([left], [right]) => left.localeCompare(right));
  setText('windows-caption', `${figure}, by the end of the window` +
    (byKey.size > top.length ? `, for the top ${top.length} of ${count(byKey.size)} keys in the latest rows` : ''));
  chart.options.plugins.legend.display = top.length > 1;
  draw(chart, top.map(([key, points], index) =>
    series(clipped(key || figure, 30), TONES[index], points.sort((one, other) => one.x - other.x), top.length === 1)));
}

/** @param {Row[]} rows */
function drawTable(rows) {
  const fields = Object.keys(rows[0] || {});
  /** @param {unknown} value */
  const cell = (value) =>
    clipped(value === null ? '' : typeof value === 'object' ? JSON.stringify(value) : String(value), 2000);
  setTable('rows', rows.length > 0 ? fields : ['No rows yet.'],
    rows.slice(-TABLE_ROWS).reverse().map((row) => fields.map((field) => cell(row[field]))),
    [...fields.keys()].filter((column) => rows.some((row) => typeof row[fields[column]] === 'number')));
}

/**
 * The buttons are made once, so that a click or the focus is never lost.
 * @param {OutputStatus[]} outputs
 */
function drawTabs(outputs) {
  if (byId('outputs').children.length === 0) setChildren('outputs', outputs.map(() => element('button', '')));
  outputs.forEach((output, index) => {
    const button = /** @type {HTMLElement} */ (byId('outputs').children[index]);
    button.textContent = `${output.name} · ${compact(output.rows)}`;
    button.setAttribute('aria-pressed', String(output.name === chosen));
    button.onclick = () => {
      chosen = output.name;
      // The page's next refresh reports a lost connection.
      drawRows(outputs).catch(() => undefined);
    };
  });
}

/** @param {OutputStatus[]} outputs */
export async function drawRows(outputs) {
  const output = outputs.find(({name}) => name === chosen) || outputs[0];
  if (!output) return;
  chosen = output.name;
  drawTabs(outputs);
  const failures = output.failures > 0 ? `, ${counted(output.failures, 'failed commit')}` : '';
  const written = output.bound ? `${count(output.committed)} committed` : 'written nowhere';
  setText('output-note', `${counted(output.rows, 'row')}, ${written}${failures}`);

  /** @type {RecentRows} */
  const recent = await api('rows', {output: output.name});
  if (chosen !== output.name) return;
  drawWindows(recent);
  drawTable(recent.rows);
}
