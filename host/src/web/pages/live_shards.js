// The shards of a cluster: who runs each, and which holds the watermark back.

import {byId, element, setTable} from './dom.js';
import {count, timestamp} from './format.js';

const TONES = {'no owner': 'red', 'starting': 'blue', 'running': 'accent', 'finished': 'grey'};

/** @param {ShardStatus} shard */
function runner({state, process, own}) {
  if (state === 'no owner') return process ? `last by ${process}` : '';
  return own ? element('strong', '', `${process} (this process)`) : process;
}

/** @param {JobStatus} status */
export function drawShards({shards}) {
  byId('shards-card').hidden = shards.length === 0;
  setTable('shards', ['Shard', 'State', 'Run by', 'Lowest watermark (UTC)', '', 'Records'], shards.map((shard) => [
    String(shard.number),
    element('span', `badge ${TONES[shard.state]}`, shard.state),
    runner(shard),
    shard.watermark === null ? 'none' : timestamp(shard.watermark),
    shard.holdsBack ? element('span', 'badge amber', 'holds the rest back') : '',
    count(shard.records),
  ]), [5]);
}
