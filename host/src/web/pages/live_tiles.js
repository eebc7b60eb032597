// The live page's headline figures.

import {byId, setText} from './dom.js';
import {bytes, compact, count, counted, duration, percent, SECOND} from './format.js';
import {hasEnded} from './live_job.js';

/** @param {JobStatus} status */
function drawBasis({resumed, shards, lifetime: {records, late, partlyLate, rejected}}) {
  byId('basis').hidden = !resumed && shards.length === 0;
  const partly = partlyLate > 0 ? `, ${count(partlyLate)} partly late` : '';
  const basis = shards.length > 0
    ? 'The figures below count what this process has done since it started. In its whole life the cluster'
    : 'The job resumed from a checkpoint, and every figure below counts from that restart. In its whole life it';
  setText('basis',
    `${basis} has read ${counted(records, 'record')}: ${count(late)} late${partly} and ${count(rejected)} rejected.`);
}

/** @param {JobStatus['checkpoints']} saved */
function drawCheckpoints(saved) {
  setText('checkpoints', saved.enabled ? count(saved.completed) : 'Off');
  const failed = saved.failed > 0 ? `, ${count(saved.failed)} failed` : '';
  const latest = `${duration(saved.ageSeconds * SECOND)} old, ${bytes(saved.bytes)}${failed}`;
  setText('checkpoint-age', saved.enabled ? latest : 'no --checkpoint-dir');
}

/** @param {JobStatus} status */
export function drawTiles(status) {
  /** @param {(node: GraphNode) => number} figure */
  const total = (figure) => status.nodes.reduce((sum, node) => sum + figure(node), 0);
  drawBasis(status);
  setText('records', status.records < 1e7 ? count(status.records) : compact(status.records));
  const rate = total((node) => (node.kind === 'input' ? node.rate : 0));
  setText('rate', hasEnded(status) ? 'in all' : `${compact(rate)} a second`);
  setText('late', count(status.late));
  setText('late-share', status.lateShare ? `${status.lateShare} of records` : 'summed over operators');
  byId('partly-late-tile').hidden = status.partlyLate === 0;
  setText('partly-late', count(status.partlyLate));
  setText('rejected', count(status.rejected));
  setText('rejected-share', `${percent(status.rejected, status.records)} of records`);
  setText('state', bytes(total((node) => node.stateBytes)));
  setText('keys', counted(total((node) => node.keys), 'key'));
  setText('busy', `${Math.round(status.busy * 100)}%`);
  const workers = counted(status.workers, 'worker') + (status.shards.length > 0 ? ' a shard' : '');
  setText('blocked', `${workers}, ${Math.round(status.blocked * 100)}% blocked`);
  drawCheckpoints(status.checkpoints);
}
