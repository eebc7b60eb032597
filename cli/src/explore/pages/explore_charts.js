// Draws what the engine found. Nothing here decides a window, a watermark or a record's fate.

import {amountAxis, colour, draw, series, timeAxis} from './charts.js';
import {byId} from './dom.js';
import {clipped, compact, count, duration, percent, timestamp} from './format.js';

export const WINDOW_TONES = {open: 'blue', closed: 'muted', corrected: 'amber', retracted: 'red'};
const LANE_HEIGHT = 24;

/** @type {Scene | undefined} */
let shown;

/** @param {string} key */
export const keyName = (key) => (key === '' ? '(no key)' : key);

/**
 * Both charts give their left axis the same width, so that their times line up.
 * @param {{width: number}} axis
 */
function alignAxis(axis) {
  axis.width = window.innerWidth < 600 ? 66 : 86;
}

/**
 * A window is a band that is open until the arrival that closes it, and then kept until it is forgotten.
 * @param {Chart} chart @param {Scene} scene
 */
function drawBands({ctx, scales: {x, y}}, scene) {
  const bands = new Map(scene.windows.filter(({state}) => state !== 'retracted')
    .map((band) => [`${band.start} ${band.end}`, band]));
  const covered = [...bands.values()].reduce((sum, {start, end}) => sum + end - start, 0);
  const thinning = Math.max(1, covered / Math.max(1, scene.latest - scene.earliest));
  for (const {start, end, closesAt, forgottenAt, state} of bands.values()) {
    const left = x.getPixelForValue(start);
    const width = x.getPixelForValue(end) - left;
    /** @param {number} from @param {number} to @param {string} tone @param {number} opacity */
    const fill = (from, to, tone, opacity) => {
      const [bottom, top] = [from, to].map((arrivals) => y.getPixelForValue(Math.min(arrivals, scene.totals.arrived)));
      ctx.fillStyle = colour(tone, opacity);
      ctx.fillRect(left, top, width > 4 ? width - 1.5 : width, bottom - top);
    };
    fill(0, closesAt, state === 'open' ? 'blue' : 'muted', (state === 'open' ? 0.2 : 0.11) / thinning);
    fill(closesAt, forgottenAt, 'amber', 0.22 / thinning);
  }
}

/** @param {Chart} chart @param {number | null} at */
function drawRule({ctx, chartArea, scales: {x}}, at) {
  if (at === null) return;
  ctx.fillStyle = colour('violet');
  ctx.fillRect(x.getPixelForValue(at) - 1, chartArea.top, 2, chartArea.height);
}

/**
 * A plugin that paints inside the axes.
 * @param {string} hook @param {(chart: Chart, scene: Scene) => void} paint
 */
const painter = (hook, paint) => ({
  id: hook,
  /** @param {Chart} chart */
  [hook](chart) {
    if (!shown) return;
    const {ctx, chartArea} = chart;
    ctx.save();
    ctx.beginPath();
    ctx.rect(chartArea.left, chartArea.top, chartArea.width, chartArea.height);
    ctx.clip();
    paint(chart, shown);
    ctx.restore();
  },
});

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
          /** @param {{raw: Point | Dot, dataset: {label: string}}} item */
          label: ({raw, dataset}) => `${dataset.label}: ${timestamp(raw.x)}, arrival ${count(raw.y)}` +
            ('key' in raw && raw.key ? `, ${clipped(raw.key, 40)}` : ''),
        },
      },
    },
  },
});

const lanesChart = new Chart(byId('lanes'), {
  type: 'bar',
  plugins: [painter('afterDatasetsDraw', (chart, {watermark}) => drawRule(chart, watermark))],
  options: {
    layout,
    indexAxis: 'y',
    scales: {
      x: {...timeAxis(), beginAtZero: false, title: {display: true, text: 'Event time (UTC)'}},
      y: {
        grid: {display: false, drawBorder: false},
        afterFit: alignAxis,
        ticks: {
          autoSkip: false,
          callback: (/** @type {number} */ lane) =>
            clipped(keyName(shown ? shown.keys[lane] : ''), window.innerWidth < 600 ? 9 : 12),
        },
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

const curveChart = new Chart(byId('curve'), {
  type: 'line',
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
          label: (/** @type {{raw: Point}} */ {raw}) => `${percent(raw.y, 1)} late`,
        },
      },
    },
  },
  plugins: [painter('afterDatasetsDraw', (chart, {delay}) => drawRule(chart, delay))],
});

/** @param {Scene} scene */
function drawDots({dots, watermarks, from, to}) {
  const radius = to - from > 1000 ? 1.8 : 2.8;
  /** @param {string} label @param {string} tone @param {Dot[]} data @param {number} pointRadius */
  const group = (label, tone, data, pointRadius) =>
    ({label, data, pointRadius, borderWidth: 0, backgroundColor: colour(tone)});
  Object.assign(dotsChart.options.scales.y, {min: from, max: to + (to - from) * 0.02});
  draw(dotsChart, [
    group('late', 'red', dots.late, radius + 1),
    group('corrected', 'amber', dots.corrected, radius + 1),
    {...series('watermark', 'violet', watermarks, false), showLine: true, pointRadius: 0, stepped: 'after'},
    group('counted', 'accent', dots.counted, radius),
    group('still to arrive', 'faint', dots.future, radius - 0.8),
  ]);
}

/** @param {Scene} scene */
function drawLanes({keys, windows}) {
  byId('lanes-box').style.height = `${Math.max(2, keys.length) * LANE_HEIGHT + 58}px`;
  lanesChart.data.labels = keys.map((_, lane) => `lane ${lane}`);
  // Retracted sessions come first, which puts them on top of the one that they became.
  draw(lanesChart, /** @type {const} */ (['retracted', 'corrected', 'open', 'closed']).map((state) => ({
    data: windows.filter((bar) => bar.state === state)
      .map((bar) => ({...bar, x: [bar.start, bar.end], y: `lane ${keys.indexOf(bar.key)}`})),
    grouped: false,
    barThickness: state === 'retracted' ? 4 : LANE_HEIGHT - 8,
    backgroundColor: colour(WINDOW_TONES[state], state === 'retracted' ? 1 : state === 'closed' ? 0.3 : 0.5),
    borderColor: colour('card'),
    borderWidth: {left: 1, right: 1},
    borderSkipped: false,
    borderRadius: 3,
  })));
}

/** @param {Scene} scene */
export function drawScene(scene) {
  shown = scene;
  const margin = Math.max(1, (scene.latest - scene.earliest) * 0.03);
  for (const chart of [dotsChart, lanesChart]) {
    Object.assign(chart.options.scales.x, {min: scene.earliest - margin, max: scene.latest + margin});
  }
  drawDots(scene);
  drawLanes(scene);
  curveChart.update();
}

/** @param {Curve} curve @param {number} records */
export function drawCurve({points}, records) {
  const shares = points.map(({delay, late}) => ({x: delay, y: late / records}));
  draw(curveChart, [{...series('late', 'red', shares), pointRadius: 2}]);
}
