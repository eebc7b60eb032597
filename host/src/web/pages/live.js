// The live page: asks for the job's figures every second, and draws them.

import {draw, series, timeChart} from './charts.js';
import {api, byId, element, messageOf, pause, setChildren, setTable, setText} from './dom.js';
import {bytes, compact, count, counted, duration, percent, timestamp, SECOND} from './format.js';
import {drawGraph} from './live_graph.js';
import {drawRows} from './live_rows.js';

const LISTED_PARTITIONS = 200;
const LISTED_NOTICES = 4;
const HEALTH_TONES = {starting: 'blue', running: 'accent', quiet: 'grey', finished: 'blue', stuck: 'red'};

const rateChart = timeChart('rate-chart');
const lateChart = timeChart('late-chart');
const checkpointChart = timeChart('checkpoint-chart');

/** @type {((status: JobStatus) => Promise<void>)[]} */
const panels = [];

/**
 * For the script of an extra panel, which is then drawn whenever the page is.
 * @param {(status: JobStatus) => Promise<void>} drawPanel
 */
export function addPanel(drawPanel) {
  panels.push(drawPanel);
}

/** @param {string} word @param {string} tone @param {string[]} problems @param {string[]} notes */
function drawHealth(word, tone, problems, notes) {
  setText('health', word);
  byId('health').className = `badge ${tone}`;
  setChildren('notices', [
    ...problems.map((problem) => element('p', 'notice red', problem)),
    ...notes.map((note) => element('p', 'notice amber', note)),
  ].slice(0, LISTED_NOTICES));
}

/** @param {JobStatus} status */
function drawTiles(status) {
  /** @param {(node: GraphNode) => number} figure */
  const total = (figure) => status.nodes.reduce((sum, node) => sum + figure(node), 0);
  setText('records', status.records < 1e9 ? count(status.records) : compact(status.records));
  setText('rate', `${compact(total((node) => (node.kind === 'input' ? node.rate : 0)))} a second`);
  setText('late', count(status.late));
  setText('late-share', `${percent(status.late, status.records)} of records`);
  setText('rejected', count(status.rejected));
  setText('rejected-share', `${percent(status.rejected, status.records)} of records`);
  setText('state', bytes(total((node) => node.stateBytes)));
  setText('keys', counted(total((node) => node.keys), 'key'));
  setText('busy', `${Math.round(status.busy * 100)}%`);
  setText('blocked', `${counted(status.workers, 'worker')}, ${Math.round(status.blocked * 100)}% blocked`);

  const saved = status.checkpoints;
  setText('checkpoints', saved.enabled ? count(saved.completed) : 'Off');
  const failed = saved.failed > 0 ? `, ${count(saved.failed)} failed` : '';
  const latest = `${duration(saved.ageSeconds * SECOND)} old, ${bytes(saved.bytes)}${failed}`;
  setText('checkpoint-age', saved.enabled ? latest : 'no --checkpoint-dir');
}

/** @param {PartitionStatus} partition */
function partitionBadge(partition) {
  if (partition.ended) return element('span', 'badge grey', 'ended');
  if (partition.holdsBack) return element('span', 'badge amber', 'holds the rest back');
  if (partition.paused) return element('span', 'badge violet', 'paused: far ahead');
  if (partition.idle) return element('span', 'badge grey', 'idle');
  return partition.waiting ? element('span', 'badge blue', 'fetching') : element('span', 'badge accent', 'open');
}

/** @param {JobStatus['inputs']} inputs */
function drawWatermarks(inputs) {
  const all = inputs.flatMap((input) => input.partitions.map((partition) => ({input, partition})));
  const newest = Math.max(...all.map(({partition: {watermark}}) => (watermark === null ? -Infinity : watermark)));
  // In a long list, those that hold the rest back must not be the ones cut off.
  if (all.length > 8) all.sort((one, other) => Number(other.partition.holdsBack) - Number(one.partition.holdsBack));
  setText('partitions-note',
    all.length > LISTED_PARTITIONS ? `${LISTED_PARTITIONS} of ${count(all.length)} partitions` : '');
  setTable('partitions', ['Input', 'State', 'Partition', 'Watermark (UTC)', 'Behind the highest', 'Delay', 'Records'],
    all.slice(0, LISTED_PARTITIONS).map(({input, partition}) => [
      input.name,
      partitionBadge(partition),
      partition.name,
      partition.watermark === null ? (partition.ended ? 'the end' : 'none yet') : timestamp(partition.watermark),
      partition.watermark === null ? '' : duration(newest - partition.watermark),
      input.delay || 'none',
      count(partition.records),
    ]), [4, 5, 6]);
  setChildren('advice', inputs.flatMap(({name, advice}) =>
    (advice ? [element('p', 'notice blue', element('strong', '', name), `: ${advice}.`)] : [])));
}

/** @param {JobStatus} status */
function drawHistory({history, checkpoints}) {
  /** @param {'records'|'late'|'rejected'} total */
  const rates = (total) => history.slice(1).map((sample, before) => ({
    x: sample.at,
    y: Math.round((sample[total] - history[before][total]) * SECOND / Math.max(SECOND, sample.at - history[before].at)),
  }));
  draw(rateChart, [series('records', 'accent', rates('records'))]);
  draw(lateChart, [series('late', 'red', rates('late')), series('rejected', 'amber', rates('rejected'))]);

  byId('checkpoint-card').hidden = !checkpoints.enabled;
  const taken = history.slice(1).filter((sample, before) => sample.checkpoints > history[before].checkpoints);
  const points = taken.map((sample) => ({x: sample.at, y: sample.checkpointSeconds * SECOND}));
  draw(checkpointChart, [{...series('milliseconds', 'blue', points, false), showLine: false}]);
}

async function refresh() {
  /** @type {JobStatus} */
  const status = await api('status');
  document.title = `${status.job} · weir`;
  setText('job', status.job);
  setText('uptime', `for ${duration(Math.floor(status.seconds) * SECOND)}`);
  drawHealth(status.health.state, HEALTH_TONES[status.health.state], status.health.problems, status.health.notes);
  drawTiles(status);
  drawGraph(status.nodes);
  drawWatermarks(status.inputs);
  drawHistory(status);
  await Promise.all([drawRows(status.outputs), ...panels.map((drawPanel) => drawPanel(status))]);
}

async function watch() {
  for (;;) {
    if (!document.hidden) await refresh().catch((error) => drawHealth('not connected', 'red', [messageOf(error)], []));
    await pause(SECOND);
  }
}

watch();
