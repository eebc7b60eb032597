// Shows a file and a replay of it in words and figures.

import {byId, element, setTable, setText} from './dom.js';
import {drawScene, tiering, WINDOW_TONES} from './explore_charts.js';
import {markDelay} from './explore_curve.js';
import {showNewestRecord} from './explore_record.js';
import {count, counted, duration, percent, timestamp} from './format.js';
import {keyName} from './labels.js';

const TABLE_ROWS = 100;

/** @param {ExploredFile} file */
export function describeFile(file) {
  document.title = `${file.name} · weir explore`;
  setText('file', file.name);
  const order = file.worstDisorder === 0 ? 'in order' : `up to about ${duration(file.worstDisorder)} out of order`;
  setText('about', `${counted(file.records, file.generated ? 'generated sale' : 'record')}, ${order}`);
  byId('download').hidden = !file.generated;
  byId('rejection').hidden = file.rejected === 0;
  setText('rejection', `${counted(file.rejected, 'bad record')} left out, such as ${file.rejection}`);
  byId('outliers').hidden = file.outliers === 0;
  setText('outliers', `${counted(file.outliers, 'record')} dated far from the rest, such as ` +
    `${timestamp(file.firstOutlier)}: counted in the totals, but left out of the scales and drawn at their edge.`);
}

/** @param {Scene} scene @param {ExploredFile} file */
function showTotals({totals: {arrived, ...totals}, watermark}, file) {
  for (const [name, total] of Object.entries(totals)) setText(`total-${name}`, count(total));
  const mark = watermark === null ? '' : `; the watermark is at ${timestamp(watermark)}`;
  const partly = totals.partlyLate > 0 ? ` and ${percent(totals.partlyLate, arrived)} partly late` : '';
  setText('position', arrived === file.records
    ? `All ${count(arrived)} have arrived, ${percent(totals.late, arrived)} of them late${partly}.`
    : `${count(arrived)} of ${count(file.records)} have arrived${mark}`);

  const losses = [
    ...(totals.late > 0 ? [`leaves out ${counted(totals.late, 'late record')}`] : []),
    ...(totals.partlyLate > 0 ? [`leaves ${counted(totals.partlyLate, 'record')} out of some windows`] : []),
  ];
  byId('losses').hidden = losses.length === 0;
  setText('losses', `This command ${losses.join(', and ')}${arrived < file.records ? ' so far' : ''}.`);
}

/** @param {Scene} scene @param {ExploredFile} file */
export function showScene(scene, file) {
  showTotals(scene, file);
  showNewestRecord(scene);
  const {stride} = tiering(scene);
  setText('drawn', [
    scene.sampled ? 'The dots are a sample; the totals are exact.' : '',
    scene.keys.length > 1 && file.keys.length > scene.keys.length ? 'Windows are drawn for the commonest keys.' : '',
    stride > 1 ? `One sliding window in ${count(stride)} has a bar.` : '',
    scene.windowsDropped ? 'Zoom in to see the earlier windows.' : '',
  ].join(' '));
  setTable('windows', ['Key', 'State', 'Start', 'End', 'Count', 'Sum'],
    scene.windows.slice(-TABLE_ROWS).reverse().map(({key, state, start, end, sum, ...rest}) => [
      keyName(key),
      element('span', `badge ${state === 'closed' ? 'grey' : WINDOW_TONES[state]}`, state),
      timestamp(start),
      timestamp(end),
      count(rest.count),
      sum,
    ]), [4, 5]);
  drawScene(scene);
  markDelay(scene.delay);
}
