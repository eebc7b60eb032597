// The controls that choose what is drawn: how many records have arrived, how many are on view, and of which key.

import {byId, setText} from './dom.js';
import {input} from './explore_controls.js';
import {count, SECOND} from './format.js';
import {distinctLabels, keyName} from './labels.js';
import {pause} from './server.js';

const FRAME_MS = 50;
/** Playing takes this long to cross what is on view. */
const PLAY_MS = 24 * SECOND;

const arrival = input('arrival');
const zoom = /** @type {HTMLSelectElement} */ (byId('zoom'));
const keyList = /** @type {HTMLSelectElement} */ (byId('key'));

export class Player {
  /**
   * @param {ExploredFile} file
   * @param {(how: 'moving' | 'moved' | 'chosen') => void} changed The first two are of the arrivals.
   */
  constructor(file, changed) {
    this.file = file;
    this.changed = changed;
    this.keys = file.keys;
    /** @type {object | undefined} */
    this.playing = undefined;
    arrival.max = String(file.records);
    zoom.add(new Option('All records', String(file.records)));
    for (const records of [100000, 10000, 1000, 100].filter((size) => size < file.records)) {
      zoom.add(new Option(`${count(records)} records`, String(records)));
    }
    byId('play').addEventListener('click', () => (this.playing ? this.goTo(arrival.valueAsNumber) : this.play()));
    arrival.addEventListener('input', () => {
      this.stop();
      changed('moving');
    });
    arrival.addEventListener('change', () => changed('moved'));
    for (const list of [zoom, keyList]) list.addEventListener('change', () => changed('chosen'));
  }

  /** @param {Partial<Record<'arrived' | 'zoom' | 'key', string>>} values */
  restore({arrived, zoom: records, key}) {
    this.stop();
    arrival.value = arrived && /^\d+$/.test(arrived) ? arrived : arrival.max;
    zoom.selectedIndex = Math.max(0, [...zoom.options].findIndex(({value}) => value === records));
    this.keys = key === undefined || this.file.keys.includes(key) ? this.file.keys : [...this.file.keys, key];
    const labels = ['All keys', ...distinctLabels(this.keys.map(keyName), 36)];
    keyList.replaceChildren(...labels.map((label) => new Option(label)));
    keyList.selectedIndex = key === undefined ? 0 : this.keys.indexOf(key) + 1;
    keyList.hidden = this.keys.length < 2;
  }

  /**
   * Leaves out what is at its default.
   * @returns {Record<string, string>}
   */
  view() {
    return {
      ...(arrival.value === arrival.max ? {} : {arrived: arrival.value}),
      ...(zoom.selectedIndex > 0 ? {zoom: zoom.value} : {}),
      ...(keyList.selectedIndex > 0 ? {key: this.keys[keyList.selectedIndex - 1]} : {}),
    };
  }

  /** @param {number} arrived */
  goTo(arrived) {
    this.stop();
    arrival.valueAsNumber = arrived;
    this.changed('moved');
  }

  stop() {
    this.playing = undefined;
    setText('play', 'Play');
  }

  async play() {
    const self = this.playing = {};
    setText('play', 'Pause');
    let position = arrival.value === arrival.max ? 0 : arrival.valueAsNumber;
    while (this.playing === self && position < this.file.records) {
      arrival.valueAsNumber = Math.floor(position);
      this.changed('moving');
      position += Number(zoom.value) * FRAME_MS / PLAY_MS;
      await pause(FRAME_MS);
    }
    if (this.playing === self) this.goTo(this.file.records);
  }
}
