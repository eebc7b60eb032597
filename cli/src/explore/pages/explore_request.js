// Keeps one part of the explorer up to date with the engine, which may take seconds to answer.

import {byId, setText} from './dom.js';
import {api, messageOf} from './server.js';

/** @param {unknown} error Empty takes the message away. */
export function showError(error) {
  setText('error', messageOf(error));
  byId('error').hidden = error === '';
}

export class Follower {
  /**
   * @param {string} path
   * @param {HTMLElement} part Has the class `busy` while it waits, and `stale` while it shows some other choice.
   * @param {(reply: any) => void} show
   */
  constructor(path, part, show) {
    this.path = path;
    this.part = part;
    this.show = show;
    this.choice = '';
    /** @type {Record<string, string>} */
    this.wanted = {};
    /** @type {AbortController | undefined} */
    this.running = undefined;
  }

  /**
   * A new choice cancels the request under way, and with it the server's run. A new view of the same choice waits for
   * it, so that playing a large file still shows frames; only the newest follows, so no backlog builds up.
   * @param {Record<string, string>} choice @param {Record<string, string>} [view]
   */
  update(choice, view = {}) {
    const wanted = {...choice, ...view};
    if (JSON.stringify(wanted) === JSON.stringify(this.wanted)) return;
    if (JSON.stringify(choice) !== this.choice) this.abort();
    this.choice = JSON.stringify(choice);
    this.wanted = wanted;
    if (!this.running) this.run();
  }

  /** For when there is no choice to show. */
  giveUp() {
    this.abort();
    this.wanted = {};
    this.part.classList.remove('busy');
    this.part.classList.add('stale');
  }

  abort() {
    if (this.running) this.running.abort();
    this.running = undefined;
  }

  async run() {
    const {signal} = this.running = new AbortController();
    this.part.classList.add('busy');
    try {
      for (let asked; asked !== this.wanted;) {
        asked = this.wanted;
        const reply = await api(this.path, asked, {signal});
        if (signal.aborted) return;
        this.show(reply);
        if (signal.aborted) return;
      }
      this.running = undefined;
      this.part.classList.remove('busy', 'stale');
    } catch (error) {
      if (signal.aborted) return;
      this.giveUp();
      showError(error);
    }
  }
}
