// The share of records that each delay would lose, and the shortest delay that loses none.

import {amountAxis, draw, series} from './charts.js';
import {byId, setText} from './dom.js';
import {drawRule, painter} from './explore_painting.js';
import {compact, counted, duration, percent} from './format.js';

let chosenDelay = 0;

const chart = new Chart(byId('curve'), {
  type: 'line',
  plugins: [painter('afterDatasetsDraw', (painted) => drawRule(painted, chosenDelay, 'violet'))],
  options: {
    interaction: {mode: 'nearest', axis: 'x', intersect: false},
    scales: {
      x: {
        type: 'linear',
        bounds: 'data',
        suggestedMax: 4,
        grid: {display: false},
        ticks: {maxTicksLimit: 5, maxRotation: 0, callback: duration},
      },
      y: {
        ...amountAxis(),
        suggestedMax: 0.0001,
        ticks: {maxTicksLimit: 5, padding: 6, callback: (/** @type {number} */ share) => `${compact(share * 100)}%`},
      },
    },
    plugins: {
      tooltip: {
        callbacks: {
          title: (/** @type {{raw: Point}[]} */ [{raw}]) => `delay ${duration(raw.x)}`,
          label: (/** @type {{raw: Point, dataset: {label: string}}} */ {raw, dataset}) =>
            `${percent(raw.y, 1)} ${dataset.label}`,
        },
      },
    },
  },
});

/** @param {number} delay */
export function markDelay(delay) {
  chosenDelay = delay;
  chart.update();
}

/** @param {Curve} curve @param {ExploredFile} file */
export function showCurve({points, noneLateAt, noneLostAt}, {records, outliers}) {
  /** @param {string} label @param {string} tone @param {'late' | 'incomplete'} lost */
  const line = (label, tone, lost) =>
    ({...series(label, tone, points.map((point) => ({x: point.delay, y: point[lost] / records}))), pointRadius: 2});
  const partly = points.some(({late, incomplete}) => incomplete > late);
  draw(chart, [line('late', 'red', 'late'), ...(partly ? [line('late or partly so', 'amber', 'incomplete')] : [])]);

  setText('curve-note', [
    `The shortest delay that loses nothing is ${noneLostAt}`,
    outliers > 0 ? `, apart from the ${counted(outliers, 'record')} dated far from the rest.` : '.',
    noneLateAt === noneLostAt ? '' : ` None is late at ${noneLateAt}, but some then miss part of their windows.`,
  ].join(''));
  setText('use-delay', `Use ${noneLostAt}`);
  byId('use-delay').dataset.delay = noneLostAt;
  byId('use-delay').hidden = false;
}
