// The latest rows of the output that the user has chosen.

import {byId, element, setChildren, setTable, setText} from './dom.js';
import {compact, count, counted} from './format.js';
import {fetchRows, lastRows} from './live_job.js';
import {drawWindows} from './live_windows.js';

const TABLE_ROWS = 50;

let chosen = '';

/** @param {Row[]} rows */
function drawTable(rows) {
  const fields = Object.keys(rows[0] || {});
  /** @param {unknown} value */
  const cell = (value) => (value === null ? '' : typeof value === 'object' ? JSON.stringify(value) : String(value));
  setTable('rows', rows.length > 0 ? fields : ['No rows yet.'],
    rows.slice(-TABLE_ROWS).reverse().map((row) => fields.map((field) => cell(row[field]))),
    [...fields.keys()].filter((column) => rows.some((row) => typeof row[fields[column]] === 'number')));
}

/** @param {OutputStatus} output */
function account({rows, bound, committed, failures, inherited, inheritedCommitted}) {
  const written = bound ? `${count(committed)} committed` : 'written nowhere';
  const failed = failures > 0 ? `, ${counted(failures, 'failed commit')}` : '';
  const earlier = `; also ${counted(inherited, 'row')} from before the restart, ${count(inheritedCommitted)} committed`;
  return `${counted(rows, 'row')}, ${written}${failed}${inherited > 0 ? earlier : ''}`;
}

/** @param {OutputStatus} output */
function drawOutput(output) {
  const recent = lastRows(output.name);
  setText('output-note', account(output));
  byId('sampled').hidden = !recent.sampled;
  drawWindows(recent);
  drawTable(recent.rows);
}

/**
 * The buttons are made once, so that a click or the focus is never lost.
 * @param {JobStatus} status
 */
function drawTabs(status) {
  if (byId('outputs').children.length === 0) setChildren('outputs', status.outputs.map(() => element('button', '')));
  status.outputs.forEach((output, index) => {
    const button = /** @type {HTMLElement} */ (byId('outputs').children[index]);
    button.textContent = `${output.name} · ${compact(output.rows)}`;
    button.setAttribute('aria-pressed', String(output.name === chosen));
    button.onclick = () => {
      chosen = output.name;
      // At once, since the job may not answer. The page's next refresh reports that.
      drawOutput(output);
      drawRows(status).catch(() => undefined);
    };
  });
}

/** @param {JobStatus} status */
export async function drawRows(status) {
  const output = status.outputs.find(({name}) => name === chosen) || status.outputs[0];
  if (!output) return;
  chosen = output.name;
  drawTabs(status);
  await fetchRows(output.name);
  if (chosen === output.name) drawOutput(output);
}
