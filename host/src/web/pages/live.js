// The live page: asks for the job's figures every second, and has each section draw them.

import {SECOND} from './format.js';
import {drawGraph} from './live_graph.js';
import {drawHealth, drawSilence} from './live_health.js';
import {drawHistory} from './live_history.js';
import {fetchStatus} from './live_job.js';
import {drawPartitions} from './live_partitions.js';
import {drawRows} from './live_rows.js';
import {drawShards} from './live_shards.js';
import {drawTiles} from './live_tiles.js';
import {NoAnswer, pause} from './server.js';

const OVERDUE_MS = 3 * SECOND;

/** @type {((status: JobStatus) => void | Promise<void>)[]} */
const sections = [drawHealth, drawTiles, drawShards, drawGraph, drawPartitions, drawHistory, drawRows];

/**
 * For the script of an extra panel, which is then drawn whenever the page is.
 * @param {(status: JobStatus) => Promise<void>} drawPanel
 */
export function addPanel(drawPanel) {
  sections.push(drawPanel);
}

async function refresh() {
  // A frozen process accepts the connection, and then says nothing.
  const overdue = setTimeout(() => drawSilence(new NoAnswer()), OVERDUE_MS);
  try {
    // A hidden page asks too, or it would miss the end of the job.
    const status = await fetchStatus();
    await Promise.all((document.hidden ? [drawHealth] : sections).map((drawSection) => drawSection(status)));
  } catch (error) {
    drawSilence(error);
  }
  clearTimeout(overdue);
}

async function watch() {
  for (;;) {
    await refresh();
    await pause(SECOND);
  }
}

watch();
