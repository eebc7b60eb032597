// The top keys of a window, as bars. They are text rather than a canvas, so that a long name can wrap.

import {bar, element, setChildren} from './dom.js';
import {figure} from './format.js';
import {distinctLabels, keyName} from './labels.js';

const RANKS = 8;

/** @param {string} id @param {string} tone @param {RecentRows['top']} ranking */
export function drawRanks(id, tone, ranking) {
  const top = ranking.slice(0, RANKS);
  const names = distinctLabels(top.map(({key}) => keyName(key)), 60);
  const largest = Math.max(...top.map((entry) => Math.abs(entry.figure))) || 1;
  setChildren(id, top.map((entry, rank) => element('li', '',
    element('span', 'name', names[rank]),
    bar(tone, 0, Math.abs(entry.figure) / largest),
    element('span', 'number', figure(Number(entry.figure))))));
}
