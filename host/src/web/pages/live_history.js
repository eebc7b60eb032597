// The live page's charts of the last five minutes.

import {draw, series, timeChart} from './charts.js';
import {byId} from './dom.js';
import {SECOND} from './format.js';

const rateChart = timeChart('rate-chart');
const lateChart = timeChart('late-chart');
const checkpointChart = timeChart('checkpoint-chart');

/** @param {JobStatus} status */
export function drawHistory({history, checkpoints, partlyLate}) {
  /** @param {keyof RecordCounts} total */
  const rates = (total) => history.slice(1).map((sample, before) => {
    // A cluster's totals fall when a shard goes back to its last checkpoint.
    const added = Math.max(0, sample[total] - history[before][total]);
    return {x: sample.at, y: Math.round(added * SECOND / Math.max(SECOND, sample.at - history[before].at))};
  });
  draw(rateChart, [series('records', 'accent', rates('records'))]);
  byId('partly-late-key').hidden = partlyLate === 0;
  draw(lateChart, [
    series('late', 'red', rates('late')),
    series('rejected', 'amber', rates('rejected')),
    series('partly late', 'violet', partlyLate > 0 ? rates('partlyLate') : []),
  ]);

  byId('checkpoint-card').hidden = !checkpoints.enabled;
  const taken = history.slice(1).filter((sample, before) => sample.checkpoints > history[before].checkpoints);
  const points = taken.map((sample) => ({x: sample.at, y: sample.checkpointSeconds * SECOND}));
  draw(checkpointChart, [{...series('milliseconds', 'blue', points, false), showLine: false}]);
}
