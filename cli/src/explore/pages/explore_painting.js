// What the explorer paints on its charts by hand.

import {colour} from './charts.js';

/**
 * A plugin that paints inside the axes.
 * @param {string} hook @param {(chart: Chart) => void} paint
 */
export const painter = (hook, paint) => ({
  id: hook,
  /** @param {Chart} chart */
  [hook](chart) {
    const {ctx, chartArea} = chart;
    ctx.save();
    ctx.beginPath();
    ctx.rect(chartArea.left, chartArea.top, chartArea.width, chartArea.height);
    ctx.clip();
    paint(chart);
    ctx.restore();
  },
});

/** @param {Chart} chart @param {number | null} at @param {string} tone @param {number} [width] */
export function drawRule({ctx, chartArea, scales: {x}}, at, tone, width = 2) {
  if (at === null) return;
  ctx.fillStyle = colour(tone);
  ctx.fillRect(x.getPixelForValue(at) - width / 2, chartArea.top, width, chartArea.height);
}
