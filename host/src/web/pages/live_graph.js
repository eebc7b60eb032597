// Draws the job's graph from left to right, with each node's rate and the fill of its queues.

import {byId} from './dom.js';
import {bytes, compact, count} from './format.js';
import {clipped} from './labels.js';

const WIDTH = 210;
const HEIGHT = 44;
const ROW = 52;
const LEAST_GAP = 30;
const TONES = {input: 'blue', step: 'grey', merge: 'grey', stateful: 'violet', output: 'accent'};

/** @typedef {{x: number, y: number, width: number}} Box */

/** @param {string} tag @param {Record<string, string|number>} attributes @param {...(Node|string)} children */
function shape(tag, attributes, ...children) {
  const made = document.createElementNS('http://www.w3.org/2000/svg', tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, String(value));
  made.append(...children);
  return made;
}

/**
 * Each branch has a row to itself, so edges pass behind no node.
 * @param {GraphNode[]} nodes
 */
function rowsOf(nodes) {
  const children = nodes.map((_, parent) => [...nodes.keys()].filter((child) => nodes[child].parents.includes(parent)));
  /** @type {number[]} */
  const rows = [];
  let next = 0;
  /** @param {number} index @returns {number} */
  const place = (index) => {
    const own = children[index].flatMap((child) => (child in rows ? [] : [place(child)]));
    rows[index] = own.length > 0 ? (own[0] + own[own.length - 1]) / 2 : next++;
    return rows[index];
  };
  nodes.forEach((node, index) => node.parents.length === 0 && place(index));
  return rows;
}

/** @param {GraphNode[]} nodes @param {number} room @returns {Box[]} */
function layOut(nodes, room) {
  /** @type {number[]} */
  const columns = [];
  for (const node of nodes) columns.push(Math.max(-1, ...node.parents.map((parent) => columns[parent])) + 1);
  const last = Math.max(1, ...columns);
  const width = Math.min(WIDTH, Math.max(165, (room - last * LEAST_GAP) / (last + 1)));
  const gap = Math.min(160, Math.max(LEAST_GAP, (room - (last + 1) * width) / last));
  const rows = rowsOf(nodes);
  return nodes.map((node, index) => ({
    x: 1 + (node.kind === 'output' ? last : columns[index]) * (width + gap),
    y: 1 + rows[index] * ROW,
    width,
  }));
}

/** @param {GraphNode} node */
const queueFill = (node) => (node.queueCapacity > 0 ? Math.min(1, node.queued / node.queueCapacity) : 0);

/** @param {GraphNode} node */
const pressed = (node) => queueFill(node) >= 0.5;

/** @param {GraphNode} parent @param {Box} from @param {GraphNode} child @param {Box} to */
function edge(parent, from, child, to) {
  const [left, start, end] = [from.x + from.width, from.y + HEIGHT / 2, to.y + HEIGHT / 2];
  const bend = Math.min(to.x - left, 90);
  return shape('path', {
    class: `edge ${pressed(child) ? 'pressed' : parent.rate > 0 ? 'flowing' : ''}`,
    d: `M${left} ${start}C${left + bend / 2} ${start} ${left + bend / 2} ${end} ${left + bend} ${end}H${to.x}`,
  });
}

/** @param {GraphNode} node */
function explanation(node) {
  const flow = `${node.name}: ${node.label || node.kind}\n${count(node.recordsIn)} in, ${count(node.recordsOut)} out`;
  if (node.kind !== 'stateful') return flow;
  return `${flow}, ${count(node.late)} late\n${count(node.keys)} keys in ${bytes(node.stateBytes)}\n` +
    `${node.queued} of ${node.queueCapacity} messages queued`;
}

/** @param {GraphNode} node @param {Box} box */
function card(node, {x, y, width}) {
  const total = compact(node.kind === 'output' ? node.recordsIn : node.recordsOut);
  const stateful = node.kind === 'stateful';
  const flow = `${total} ${node.kind === 'output' ? 'rows' : 'records'}`;
  const late = `${compact(node.late)} late`;
  const held =
    node.partlyLate > 0 ? `${late}, ${compact(node.partlyLate)} partly` : `${bytes(node.stateBytes)}, ${late}`;
  const detail = stateful ? held : flow;
  const rate = `${compact(Number(node.rate.toFixed(1)))}/s`;
  const made = shape('g', {class: pressed(node) ? 'red' : TONES[node.kind], transform: `translate(${x} ${y})`},
    shape('title', {}, explanation(node)),
    shape('rect', {class: 'node', width, height: HEIGHT, rx: 7}),
    shape('text', {class: 'name', x: 10, y: 18}, clipped(node.name, Math.floor((width - 22) / 6.6) - rate.length)),
    shape('text', {class: 'detail', x: width - 10, y: 18, 'text-anchor': 'end'}, rate),
    shape('text', {class: 'detail', x: 10, y: 33}, clipped(detail, Math.floor((width - 20) / 5.8))));
  if (stateful) {
    const bar = {x: 10, y: HEIGHT - 7, height: 3, rx: 1.5};
    made.append(shape('rect', {...bar, class: 'queue', width: width - 20}),
      shape('rect', {...bar, class: 'fill', width: (width - 20) * queueFill(node)}));
  }
  return made;
}

/** @param {JobStatus} status */
export function drawGraph({nodes}) {
  const graph = byId('graph');
  const boxes = layOut(nodes, (graph.parentElement || document.body).clientWidth - 3);
  graph.setAttribute('width', String(Math.max(0, ...boxes.map((box) => box.x + box.width)) + 1));
  graph.setAttribute('height', String(Math.max(0, ...boxes.map((box) => box.y + HEIGHT)) + 1));
  graph.replaceChildren(
    ...nodes.flatMap((node, index) =>
      node.parents.map((parent) => edge(nodes[parent], boxes[parent], node, boxes[index]))),
    ...nodes.map((node, index) => card(node, boxes[index])));
}
