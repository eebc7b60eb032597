// The controls that choose a window, a delay and a lateness. Durations are text, which only the server reads.

import {byId, setText} from './dom.js';

const SHAPES = ['tumbling', 'sliding', 'session'];

/** @param {string} id */
export const input = (id) => /** @type {HTMLInputElement} */ (byId(id));

/** A slider over round durations, beside a box that takes any. */
class Dial {
  /** @param {string} id @param {string[]} stops @param {string} value @param {() => void} changed */
  constructor(id, stops, value, changed) {
    this.box = input(id);
    this.slider = input(`${id}-slider`);
    this.stops = stops;
    this.value = value;
    this.slider.max = String(stops.length - 1);
    this.set(value);
    this.slider.addEventListener('input', () => {
      this.set(stops[this.slider.valueAsNumber]);
      changed();
    });
    this.box.addEventListener('change', () => {
      this.set(this.box.value.trim());
      changed();
    });
  }

  /** @param {string} value */
  set(value) {
    this.value = this.box.value = value;
    this.slider.setAttribute('aria-valuetext', value);
    if (this.stop() >= 0) this.slider.valueAsNumber = this.stop();
  }

  /** Which stop the value is at, or -1. */
  stop() {
    return this.stops.indexOf(this.value);
  }
}

export class Controls {
  /** @param {ExploredFile} file @param {() => void} changed */
  constructor(file, changed) {
    const [shape, size, hop] = file.window.split(/[:/]/);
    const update = () => {
      this.tidy();
      changed();
    };
    this.shape = shape;
    this.otherSize = '';
    this.size = new Dial('size', file.sizes, size, update);
    this.hop = new Dial('hop', file.sizes, hop || file.sizes[Math.max(0, this.size.stop() - 2)], update);
    this.delay = new Dial('delay', file.delays, file.delay, update);
    this.lateness = new Dial('lateness', file.delays, file.lateness, update);
    if (!hop && this.size.stop() < 0) this.hop.set(size);
    for (const name of SHAPES) {
      byId(name).addEventListener('click', () => {
        this.swapSize(name, file.sizes);
        this.shape = name;
        update();
      });
    }
    this.tidy();
  }

  /**
   * A good gap is shorter than a good size, so each is remembered.
   * @param {string} shape @param {string[]} stops
   */
  swapSize(shape, stops) {
    if ((shape === 'session') === (this.shape === 'session')) return;
    const shorter = shape === 'session' && this.size.stop() >= 3 ? stops[this.size.stop() - 3] : this.size.value;
    const next = this.otherSize || shorter;
    this.otherSize = this.size.value;
    this.size.set(next);
  }

  tidy() {
    for (const name of SHAPES) byId(name).setAttribute('aria-pressed', String(name === this.shape));
    const sliding = this.shape === 'sliding';
    for (const id of ['hop-dial', 'partly-late', 'total-partlyLate']) byId(id).hidden = !sliding;
    setText('size-name', this.shape === 'session' ? 'Gap' : 'Size');
    setText('size-hint', this.shape === 'session' ? 'of silence that ends one' : 'of each window');
    if (sliding && this.size.stop() >= 0 && this.hop.stop() > this.size.stop()) this.hop.set(this.size.value);
  }

  /** The parameters of the `window` job. */
  choice() {
    const hop = this.shape === 'sliding' ? `/${this.hop.value}` : '';
    return {window: `${this.shape}:${this.size.value}${hop}`, delay: this.delay.value, lateness: this.lateness.value};
  }
}
