// Draws a scene's records and windows. Nothing here decides a window, a watermark or a record's fate.

import {colour, draw, series, timeAxis} from './charts.js';
import {byId} from './dom.js';
import {drawRule, painter} from './explore_painting.js';
import {count, timestamp} from './format.js';
import {clipped, distinctLabels, keyName} from './labels.js';

export const WINDOW_TONES = {open: 'blue', closed: 'muted', corrected: 'amber', retracted: 'red'};
const LANE_HEIGHT = 24;
const TIER_HEIGHT = 8;
const MOST_TIERS = 6;
const AXIS_PADDING = 18;

/** @type {Scene | undefined} */
let shown;
/** @type {string[]} */
let laneNames = [];
/** Both charts give their left axis this width, so that their times line up. */
let axisWidth = 0;

/** @param {{width: number}} axis */
function alignAxis(axis) {
  axis.width = axisWidth;
}

/**
 * Sliding windows overlap, so they are drawn in tiers like tiles on a roof; of very many, only one in every `stride`.
 * @param {Scene} scene
 */
export function tiering({size, hop}) {
  const overlap = hop > 0 ? Math.ceil(size / hop) : 1;
  const stride = Math.ceil(overlap / MOST_TIERS);
  const tiers = Math.ceil(overlap / stride);
  const period = stride * tiers;
  /**
   * Not a whole number for a window that is left out.
   * @param {DrawnWindow} drawn
   */
  const tierOf = ({start}) => (hop > 0 ? (Math.floor(start / hop) % period + period) % period / stride : 0);
  return {stride, tiers, tierOf};
}

/**
 * A window is a band that is open until the arrival that closes it, and then kept until it is forgotten.
 * @param {Chart} chart
 */
function drawBands({ctx, scales: {x, y}}) {
  if (!shown) return;
  const {windows, earliest, latest, totals} = shown;
  const {tierOf} = tiering(shown);
  const bands = new Map(windows.filter((band) => band.state !== 'retracted' && tierOf(band) === 0)
    .map((band) => [`${band.start} ${band.end}`, band]));
  // The sessions of several keys do overlap.
  const covered = [...bands.values()].reduce((sum, {start, end}) => sum + end - start, 0);
  const thinning = Math.max(1, covered / Math.max(1, latest - earliest));
  for (const {start, end, closesAt, forgottenAt, state} of bands.values()) {
    const left = x.getPixelForValue(start);
    const width = x.getPixelForValue(end) - left;
    /** @param {number} from @param {number} to @param {string} tone @param {number} opacity */
    const fill = (from, to, tone, opacity) => {
      const [bottom, top] = [from, to].map((arrivals) => y.getPixelForValue(Math.min(arrivals, totals.arrived)));
      ctx.fillStyle = colour(tone, opacity);
      ctx.fillRect(left, top, width > 4 ? width - 1.5 : width, bottom - top);
    };
    fill(0, closesAt, state === 'open' ? 'blue' : 'muted', (state === 'open' ? 0.2 : 0.11) / thinning);
    fill(closesAt, forgottenAt, 'amber', 0.22 / thinning);
  }
}

/** @param {Chart} chart */
function drawLaneRules(chart) {
  if (!shown) return;
  drawRule(chart, shown.watermark, 'violet');
  if (shown.newest) drawRule(chart, shown.newest.time, 'text', 1);
}

const layout = {autoPadding: false, padding: {top: 6, right: 24}};

const dotsChart = new Chart(byId('dots'), {
  type: 'scatter',
  plugins: [painter('beforeDatasetsDraw', drawBands)],
  options: {
    layout,
    parsing: false,
    scales: {
      x: {...timeAxis(), ticks: {display: false}},
      y: {
        title: {display: true, text: 'Order of arrival'},
        grid: {drawBorder: false, tickLength: 0},
        ticks: {maxTicksLimit: 7, precision: 0, padding: 6, includeBounds: false, callback: count},
        afterFit: alignAxis,
      },
    },
    plugins: {
      tooltip: {
        callbacks: {
          /** @param {{raw: Point & Partial<Dot>, dataset: {label: string}}} item */
          label: ({raw: {x, y, time = x, key}, dataset}) =>
            `${dataset.label}: ${timestamp(time)}, arrival ${count(y)}${key ? `, ${clipped(key, 40)}` : ''}`,
        },
      },
    },
  },
});

const lanesChart = new Chart(byId('lanes'), {
  type: 'bar',
  plugins: [painter('afterDatasetsDraw', drawLaneRules)],
  options: {
    layout,
    indexAxis: 'y',
    scales: {
      x: {...timeAxis(), beginAtZero: false, title: {display: true, text: 'Event time (UTC)'}},
      y: {
        type: 'linear',
        reverse: true,
        offset: false,
        min: -0.5,
        grid: {display: false, drawBorder: false},
        afterFit: alignAxis,
        /** @param {{ticks: {value: number}[]}} axis */
        afterBuildTicks(axis) {
          axis.ticks = laneNames.map((_, value) => ({value}));
        },
        ticks: {autoSkip: false, callback: (/** @type {number} */ lane) => laneNames[lane]},
      },
    },
    plugins: {
      tooltip: {
        callbacks: {
          title: (/** @type {{raw: DrawnWindow}[]} */ [{raw}]) => clipped(keyName(raw.key), 60),
          label: (/** @type {{raw: DrawnWindow}} */ {raw}) =>
            `${raw.state}: ${count(raw.count)} from ${timestamp(raw.start)} to ${timestamp(raw.end)}`,
        },
      },
    },
  },
});

/**
 * Sets the lanes' names and the axis's width, with the longest labels that a quarter of the chart can hold.
 * @param {string[]} keys
 */
function fitLaneNames(keys) {
  const {ctx} = lanesChart;
  const room = Math.max(92, byId('lanes-box').clientWidth / 4) - AXIS_PADDING;
  ctx.font = `${Chart.defaults.font.size}px ${Chart.defaults.font.family}`;
  const widest = () => Math.max(0, ...laneNames.map((name) => ctx.measureText(name).width));
  for (const length of [40, 32, 26, 20, 16, 13, 11, 9, 7, 5]) {
    laneNames = distinctLabels(keys.map(keyName), length);
    if (widest() <= room) break;
  }
  axisWidth = Math.max(80, widest() + AXIS_PADDING);
  byId('lanes').setAttribute('aria-label', `The windows of ${laneNames.join(', ')}`);
}

/** @param {Scene} scene @param {{min: number, max: number}} times */
function drawDots({dots, newest, watermarks, from, to}, {min, max}) {
  const radius = to - from > 1000 ? 1.8 : 2.8;
  /**
   * An outlier is drawn at the edge.
   * @param {string} label @param {string} tone @param {Dot[]} records @param {number} pointRadius
   * @param {boolean} [hollow]
   */
  const group = (label, tone, records, pointRadius, hollow = false) => ({
    label,
    data: records.map((dot) => ({...dot, x: Math.min(max, Math.max(min, dot.time)), y: dot.arrival})),
    pointRadius,
    pointHoverRadius: pointRadius + 1,
    clip: false,
    borderWidth: hollow ? 1.5 : 0,
    colours: () => ({borderColor: colour(tone), backgroundColor: colour(tone, hollow ? 0 : 1)}),
  });
  Object.assign(dotsChart.options.scales.y, {min: from, max: to + (to - from) * 0.02});
  draw(dotsChart, [
    group('circled', 'text', newest ? [newest] : [], 9, true),
    group('late', 'red', dots.late, radius + 1),
    group('missed some windows', 'text', dots.partlyLate, radius + 0.5, true),
    group('corrected', 'amber', dots.corrected, radius + 1),
    {...series('watermark', 'violet', watermarks, false), showLine: true, pointRadius: 0, stepped: 'after'},
    group('counted', 'accent', dots.counted, radius),
    group('still to arrive', 'faint', dots.future, radius - 0.8),
  ]);
}

/** @param {Scene} scene */
function drawLanes(scene) {
  const {keys, windows} = scene;
  const {tiers, tierOf} = tiering(scene);
  const height = tiers > 1 ? (tiers + 1) * TIER_HEIGHT : LANE_HEIGHT;
  const lanes = Math.max(1, keys.length);
  byId('lanes-box').style.height = `${lanes * height + 58}px`;
  lanesChart.options.scales.y.max = lanes - 0.5;
  const bars = windows.filter((drawn) => Number.isInteger(tierOf(drawn))).map((drawn) => ({
    ...drawn,
    x: [drawn.start, drawn.end],
    y: keys.indexOf(drawn.key) + (tierOf(drawn) - (tiers - 1) / 2) / (tiers + 1),
  }));
  // Retracted sessions come first, which puts them on top of the one that they became.
  draw(lanesChart, /** @type {const} */ (['retracted', 'corrected', 'open', 'closed']).map((state) => ({
    data: bars.filter((bar) => bar.state === state),
    grouped: false,
    barThickness: state === 'retracted' ? 4 : tiers > 1 ? TIER_HEIGHT - 2 : LANE_HEIGHT - 8,
    colours: () => ({
      backgroundColor: colour(WINDOW_TONES[state], state === 'retracted' ? 1 : state === 'closed' ? 0.3 : 0.5),
      borderColor: colour('card'),
    }),
    borderWidth: {left: 1, right: 1},
    borderSkipped: false,
    borderRadius: 3,
  })));
}

/** @param {Scene} scene */
export function drawScene(scene) {
  shown = scene;
  const margin = Math.max(1, (scene.latest - scene.earliest) * 0.03);
  const times = {min: scene.earliest - margin, max: scene.latest + margin};
  for (const chart of [dotsChart, lanesChart]) Object.assign(chart.options.scales.x, times);
  fitLaneNames(scene.keys);
  drawDots(scene, times);
  drawLanes(scene);
}

addEventListener('resize', () => shown && drawScene(shown));
