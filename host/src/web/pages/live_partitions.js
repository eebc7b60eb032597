// Each partition's watermark and counts, and the advice on each input's delay.

import {element, setChildren, setTable, setText} from './dom.js';
import {count, duration, timestamp} from './format.js';

const LISTED_PARTITIONS = 200;
const LONG_FOLDER = 20;

/** @param {PartitionStatus} partition */
function badge(partition) {
  if (partition.ended) return element('span', 'badge grey', 'ended');
  if (partition.holdsBack) return element('span', 'badge amber', 'holds the rest back');
  if (partition.paused) return element('span', 'badge violet', 'paused: far ahead');
  if (partition.idle) return element('span', 'badge grey', 'idle');
  return partition.waiting ? element('span', 'badge blue', 'fetching') : element('span', 'badge accent', 'open');
}

/**
 * The folder that holds all of an input's files, if it is long enough to be worth saying only once.
 * @param {InputStatus} input
 */
function sharedFolder({partitions}) {
  const folders = partitions.length > 0 ? partitions[0].name.split(/(?<=\/)/).slice(0, -1) : [];
  while (folders.length > 0 && !partitions.every(({name}) => name.startsWith(folders.join('')))) folders.pop();
  return folders.join('').length > LONG_FOLDER ? folders.join('') : '';
}

/** @param {string} path */
function fileName(path) {
  const name = path.lastIndexOf('/') + 1;
  return element('span', '', element('span', 'muted', path.slice(0, name)), path.slice(name));
}

/** @param {JobStatus} status */
export function drawPartitions({inputs}) {
  const folders = inputs.map(sharedFolder);
  const all = inputs.flatMap((input, index) =>
    input.partitions.map((partition) => ({input, partition, path: partition.name.slice(folders[index].length)})));
  const highest = all.reduce((most, {partition: {watermark}}) =>
    (watermark === null ? most : Math.max(most, watermark)), -Infinity);
  // In a long list, those in trouble must not be the ones out of sight.
  /** @param {PartitionStatus} partition */
  const trouble = (partition) => 2 * Number(partition.holdsBack) + Number(partition.rejected > 0);
  if (all.length > 8) all.sort((one, other) => trouble(other.partition) - trouble(one.partition));

  setText('partitions-note',
    all.length > LISTED_PARTITIONS ? `${LISTED_PARTITIONS} of ${count(all.length)} partitions` : '');
  setChildren('folders', inputs.flatMap(({name}, index) =>
    (folders[index] ? [element('p', 'muted', `The files of ${name} are in ${folders[index]}`)] : [])));
  setTable('partitions',
    ['Input', 'Partition', 'State', 'Watermark (UTC)', 'Behind the highest', 'Delay', 'Records', 'Rejected'],
    all.slice(0, LISTED_PARTITIONS).map(({input, partition, path}) => [
      input.name,
      fileName(path),
      badge(partition),
      partition.watermark === null ? (partition.ended ? 'the end' : 'none yet') : timestamp(partition.watermark),
      partition.watermark === null ? '' : duration(highest - partition.watermark),
      input.delay || 'none',
      count(partition.records),
      count(partition.rejected),
    ]), [4, 5, 6, 7]);
  setChildren('advice', inputs.flatMap(({name, advice}) =>
    (advice ? [element('p', 'notice blue', element('strong', '', name), `: ${advice}.`)] : [])));
}
