// Gatepass's operations screen, from the rows of the job's outputs.

import {draw, series, timeChart} from './charts.js';
import {byId, setText} from './dom.js';
import {clock, count, MINUTE} from './format.js';
import {addPanel} from './live.js';
import {fetchRows} from './live_job.js';
import {drawRanks} from './ranks.js';

const ticketsChart = timeChart('tickets-chart');

/** @param {Row} row */
const endOf = (row) => Date.parse(row.window_end);

/** @param {Row[]} rows */
const newestEnd = (rows) => Math.max(...rows.map(endOf));

/** @param {Row[]} rows */
function drawLastMinute(rows) {
  const points = rows.map((row) => ({x: endOf(row), y: row.tickets})).sort((left, right) => left.x - right.x);
  if (points.length === 0) return;
  const tickets = points[points.length - 1].y;
  setText('tickets', count(tickets));
  setText('tickets-words', `${tickets === 1 ? 'ticket' : 'tickets'} in the last minute`);
  draw(ticketsChart, [series('tickets', 'accent', points)]);
}

/** @param {string} id @param {string} tone @param {RecentRows} recent */
function drawNewestMinute(id, tone, {newestEnd: end, top}) {
  setText(`${id}-span`,
    end === null ? 'after the first minute' : `${clock(end - MINUTE, MINUTE)}–${clock(end, MINUTE)} UTC`);
  drawRanks(id, tone, top);
}

/** @param {Row[]} alerts @param {number} now The event time that the job has reached. */
function drawPayments(alerts, now) {
  const newest = alerts.find((row) => endOf(row) === newestEnd(alerts));
  // An alert is repeated every minute for as long as it is true.
  const raised = newest !== undefined && now < endOf(newest) + MINUTE;
  byId('payments').classList.toggle('alarm', raised);
  setText('alert', newest && raised ? `${count(newest.failed)} failed` : 'No alert');
  const when = newest && `${raised ? 'in the five minutes to' : 'the last was at'} ${clock(endOf(newest), MINUTE)} UTC`;
  setText('alert-detail', when || 'failures are below the limit');
}

/** @param {JobStatus} status */
async function drawGatepass(status) {
  byId('gatepass').hidden = false;
  const [lastMinute, shows, cities, alerts] = await Promise.all(
    ['last_minute', 'per_show', 'per_city', 'payment_alerts'].map(fetchRows));
  drawLastMinute(lastMinute.rows);
  drawNewestMinute('shows', 'blue', shows);
  drawNewestMinute('cities', 'violet', cities);
  drawPayments(alerts.rows, newestEnd(lastMinute.rows));
  for (const output of status.outputs) {
    if (output.name === 'paid_holds') setText('paid', count(output.rows));
    if (output.name === 'expired_holds') setText('expired', count(output.rows));
  }
}

addPanel(drawGatepass);
