// The controls that choose a window, a delay and a lateness. Durations are text, which only the server reads.

import {byId, setText} from './dom.js';

const SHAPES = ['tumbling', 'sliding', 'session'];
const CALENDAR_SHAPES = ['day', 'week', 'month'];
/** @type {Box[]} */
const BOXES = ['size', 'hop', 'delay', 'lateness'];

/**
 * Is told which control was edited. `settled` is false while a slider is still being dragged.
 * @typedef {(control: Box | 'shape', settled: boolean) => void} EditListener
 */

/** @param {string} id */
export const input = (id) => /** @type {HTMLInputElement} */ (byId(id));

/** A slider over round durations, beside a box that takes any. */
class Dial {
  /** @param {Box} id @param {SliderStop[]} stops @param {EditListener} edited */
  constructor(id, stops, edited) {
    this.box = input(id);
    this.slider = input(`${id}-slider`);
    this.stops = stops;
    this.value = '';
    this.slider.max = String(stops.length - 1);
    for (const event of ['input', 'change']) {
      this.slider.addEventListener(event, () => {
        this.set(stops[this.slider.valueAsNumber].text);
        edited(id, event === 'change');
      });
    }
    this.box.addEventListener('change', () => {
      this.set(this.box.value.trim());
      edited(id, true);
    });
  }

  /** @param {string} value */
  set(value) {
    this.value = this.box.value = value;
    this.slider.setAttribute('aria-valuetext', value);
  }

  /** @param {number} length */
  slideNear(length) {
    const distances = this.stops.map((stop) => Math.abs(stop.length - length));
    this.slider.valueAsNumber = distances.indexOf(Math.min(...distances));
  }
}

export class Controls {
  /** @param {ExploredFile} file @param {EditListener} edited */
  constructor(file, edited) {
    const [shape, size = file.firstSize, hop = ''] = file.window.split(/[:/]/);
    /** @type {Choice} */
    this.first = {shape, size, hop, delay: file.delay, lateness: file.lateness};
    this.shape = shape;
    this.otherSize = '';
    /** @type {Record<Box, Dial>} */
    this.dials = {
      size: new Dial('size', file.sizes, edited),
      hop: new Dial('hop', file.sizes, edited),
      delay: new Dial('delay', file.delays, edited),
      lateness: new Dial('lateness', file.delays, edited),
    };
    this.buttons = new Map(SHAPES.map((name) => [name, byId(name)]));
    if (CALENDAR_SHAPES.includes(shape)) {
      this.buttons.set(shape, byId('calendar'));
      setText('calendar', `Calendar ${shape}`);
      byId('calendar').hidden = false;
    }
    this.buttons.forEach((button, name) => button.addEventListener('click', () => {
      this.swapSize(name);
      this.setShape(name);
      edited('shape', true);
    }));
  }

  /** @param {Partial<Choice>} values What is missing goes back to where it began. */
  restore(values) {
    const choice = {...this.first, ...values};
    for (const box of BOXES) this.dials[box].set(choice[box]);
    this.otherSize = '';
    this.setShape(choice.shape);
  }

  /** @returns {Choice} */
  choice() {
    const {size, hop, delay, lateness} = this.dials;
    return {shape: this.shape, size: size.value, hop: hop.value, delay: delay.value, lateness: lateness.value};
  }

  /** @param {CheckedChoice} checked */
  showCheck(checked) {
    const [wrong, problem] = 'problem' in checked ? [checked.box || 'shape', checked.problem] : [];
    for (const control of ['shape', ...BOXES]) setText(`${control}-problem`, (control === wrong && problem) || '');
    for (const box of BOXES) {
      byId(box).setAttribute('aria-invalid', String(box === wrong));
      if ('lengths' in checked) this.dials[box].slideNear(checked.lengths[box]);
    }
  }

  /**
   * A good gap is shorter than a good size, so each is remembered.
   * @param {string} shape
   */
  swapSize(shape) {
    if ((shape === 'session') === (this.shape === 'session')) return;
    const {size} = this.dials;
    const shorter = shape === 'session' && size.stops[size.slider.valueAsNumber - 3];
    const next = this.otherSize || (shorter ? shorter.text : size.value);
    this.otherSize = size.value;
    size.set(next);
  }

  /** @param {string} shape */
  setShape(shape) {
    this.shape = shape;
    this.buttons.forEach((button, name) => button.setAttribute('aria-pressed', String(name === shape)));
    document.body.classList.toggle('slides', shape === 'sliding');
    byId('size-dial').hidden = CALENDAR_SHAPES.includes(shape);
    byId('hop-dial').hidden = shape !== 'sliding';
    setText('size-name', shape === 'session' ? 'Gap' : 'Size');
    setText('size-hint', shape === 'session' ? 'of silence that ends one' : 'of each window');
  }
}
