// Asks the job for its figures, and keeps the last of them, since its server ends with it.

import {SECOND} from './format.js';
import {api} from './server.js';

const GIVE_UP_MS = 30 * SECOND;
/** @type {RecentRows} */
const NO_ROWS = {rows: [], sampled: false, figure: '', keyFields: [], newestEnd: null, top: []};

/** A job that has ended waits a moment for each viewer that has yet to leave. */
const viewer = String(1 + Math.floor(Math.random() * 2 ** 48));
/** @type {Map<string, RecentRows>} */
const keptRows = new Map();
/** @type {JobStatus | undefined} */
let finalStatus;

/** @param {string} path @param {Record<string, string>} [query] */
function ask(path, query) {
  const request = new AbortController();
  const timer = setTimeout(() => request.abort(), GIVE_UP_MS);
  return api(path, query, {signal: request.signal}).finally(() => clearTimeout(timer));
}

const leave = () => api('leave', {viewer}, {keepalive: true}).catch(() => undefined);
addEventListener('pagehide', () => finalStatus || leave());

/** @param {JobStatus} status */
export const hasEnded = (status) => ['finished', 'stopped', 'failed'].includes(status.health.state);

/** @param {string} output */
export const lastRows = (output) => keptRows.get(output) || NO_ROWS;

/** @param {string} output */
export async function fetchRows(output) {
  if (!finalStatus) keptRows.set(output, await ask('rows', {output}));
  return lastRows(output);
}

/** @param {JobStatus} status */
async function keepEnding(status) {
  await Promise.allSettled(status.outputs.map(({name}) => fetchRows(name)));
  finalStatus = status;
  leave();
}

/** @returns {Promise<JobStatus>} */
export async function fetchStatus() {
  if (finalStatus) {
    // Only so that the next job on this port is noticed.
    ask('status').catch(() => undefined);
    return finalStatus;
  }
  /** @type {JobStatus} */
  const status = await ask('status', {viewer});
  if (hasEnded(status)) await keepEnding(status);
  return status;
}
