// The look that all charts share.

import {byId} from './dom.js';
import {clock, compact, timestamp, DAY, HOUR, MINUTE, SECOND} from './format.js';

/**
 * A colour of base.css, in the present theme.
 * @param {string} name @param {number} [opacity]
 */
export function colour(name, opacity = 1) {
  const hex = getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
  return hex + Math.round(opacity * 255).toString(16).padStart(2, '0');
}

Object.assign(Chart.defaults, {
  animation: false,
  maintainAspectRatio: false,
  color: () => colour('muted'),
  borderColor: () => colour('line'),
});
Object.assign(Chart.defaults.font, {family: getComputedStyle(document.body).fontFamily, size: 11});
Chart.defaults.plugins.legend.display = false;

// A dataset gives its colours through the function `colours`, so that an update is all that a new theme needs.
Chart.register({
  id: 'theme',
  /** @param {Chart} chart */
  beforeUpdate: (chart) => chart.data.datasets.forEach((dataset) => Object.assign(dataset, dataset.colours())),
});
matchMedia('(prefers-color-scheme: dark)')
  .addEventListener('change', () => Object.values(Chart.instances).forEach((chart) => chart.update()));

const TICK_STEPS = [
  ...[1, 5, 20, 100, 500],
  ...[1, 2, 5, 10, 15, 30].map((number) => number * SECOND),
  ...[1, 2, 5, 10, 15, 30].map((number) => number * MINUTE),
  ...[1, 2, 3, 6, 12].map((number) => number * HOUR),
  ...[1, 2, 7, 14, 30, 91, 365].map((number) => number * DAY),
];

/** An axis of epoch milliseconds, with ticks at round times. */
export function timeAxis() {
  let step = SECOND;
  return {
    type: 'linear',
    bounds: 'data',
    grid: {display: false},
    /** @param {{min: number, max: number, chart: {width: number}, ticks: {value: number}[]}} axis */
    afterBuildTicks(axis) {
      const least = (axis.max - axis.min) / Math.max(2, (axis.chart.width - 60) / 85);
      step = TICK_STEPS.find((candidate) => candidate >= least) || Math.ceil(least / DAY) * DAY;
      axis.ticks = [];
      for (let value = Math.ceil(axis.min / step) * step; value <= axis.max; value += step) axis.ticks.push({value});
    },
    ticks: {maxRotation: 0, callback: (/** @type {number} */ time) => clock(time, step)},
  };
}

export const amountAxis = () => ({
  beginAtZero: true,
  suggestedMax: 1,
  grid: {drawBorder: false, tickLength: 0},
  ticks: {maxTicksLimit: 5, padding: 8, callback: compact},
});

/** @param {string} label @param {string} tone @param {Point[]} data @param {boolean} [fill] */
export const series = (label, tone, data, fill = true) => ({
  label,
  data,
  fill,
  colours: () => ({borderColor: colour(tone), backgroundColor: colour(tone, fill ? 0.1 : 1)}),
  borderWidth: 2,
  pointRadius: fill && data.length > 1 ? 0 : 2,
});

/**
 * Lines over time.
 * @param {string} id
 */
export const timeChart = (id) =>
  new Chart(byId(id), {
    type: 'line',
    options: {
      interaction: {mode: 'nearest', axis: 'x', intersect: false},
      scales: {x: timeAxis(), y: amountAxis()},
      plugins: {
        tooltip: {callbacks: {title: (/** @type {{parsed: Point}[]} */ [item]) => timestamp(item.parsed.x)}},
      },
    },
  });

/** @param {Chart} chart @param {Record<string, any>[]} datasets */
export function draw(chart, datasets) {
  chart.data.datasets = datasets;
  chart.update();
}
