// The explorer: has the server check each choice and replay it, and hands the replies to the parts of the page.

import {byId, setText} from './dom.js';
import {readAddress, watchAddress, writeAddress} from './explore_address.js';
import {copyCommand, showCommand} from './explore_command.js';
import {Controls} from './explore_controls.js';
import {showCurve} from './explore_curve.js';
import {Player} from './explore_player.js';
import {Follower, showError} from './explore_request.js';
import {describeFile, showScene} from './explore_scene.js';
import {keyName} from './labels.js';
import {api} from './server.js';

class Explorer {
  /** @param {ExploredFile} file */
  constructor(file) {
    /**
     * The last choice that the server accepted, unless the controls have since been given a wrong one.
     * @type {Choice | undefined}
     */
    this.choice = undefined;
    this.checking = Promise.resolve();
    this.checks = 0;
    this.controls = new Controls(file, (control, settled) => this.choose(control, settled));
    /** @type {Player} */
    this.player = new Player(file, (how) => {
      if (how !== 'moving') this.remember(how === 'chosen');
      this.replay();
    });
    this.scene = new Follower('scene', document.body, (scene) => showScene(scene, file));
    this.curve = new Follower('curve', byId('curve-card'), (curve) => showCurve(curve, file));
    this.search = new Follower('next', byId('next'), ({arrived}) => this.showStraggler(arrived));

    byId('next').addEventListener('click', () => this.whenChecked(() => this.findStraggler()));
    byId('copy').addEventListener('click', () => this.whenChecked(copyCommand));
    byId('use-delay').addEventListener('click', () => {
      this.controls.dials.delay.set(byId('use-delay').dataset.delay || '0');
      this.choose('delay', true);
    });
    watchAddress(() => this.restore());
  }

  restore() {
    const values = readAddress();
    this.controls.restore(values);
    this.player.restore(values);
    this.choose('address', false);
  }

  /** @param {boolean} isStep */
  remember(isStep) {
    if (this.choice) writeAddress({...this.choice, ...this.player.view()}, isStep);
  }

  /** @param {string} edited @param {boolean} remembered */
  choose(edited, remembered) {
    const turn = ++this.checks;
    byId('choice').classList.add('busy');
    this.checking = this.check(edited, turn).then((checked) => {
      if (turn !== this.checks) return;
      this.choice = 'command' in checked ? this.controls.choice() : undefined;
      this.controls.showCheck(checked);
      showCommand(checked);
      showError('');
      if (remembered) this.remember(true);
      this.replay();
    }, (error) => {
      if (turn !== this.checks) return;
      showCommand({problem: ''});
      showError(error);
    }).finally(() => turn === this.checks && byId('choice').classList.remove('busy'));
  }

  /**
   * A hop that was never given, or that a new size has made too long, gives way.
   * @param {string} edited @param {number} turn @returns {Promise<CheckedChoice>}
   */
  async check(edited, turn) {
    const choice = this.controls.choice();
    const checked = await api('choice', choice);
    const givesWay = edited === 'size' || edited === 'shape' || (edited === 'address' && choice.hop === '');
    if (checked.box !== 'hop' || !givesWay || turn !== this.checks) return checked;
    this.controls.dials.hop.set(checked.example);
    return this.check('hop', turn);
  }

  /**
   * A click on a button can be what ends the typing in a box, so it must wait for that choice.
   * @param {() => void} act
   */
  async whenChecked(act) {
    for (let awaited; awaited !== this.checking;) await (awaited = this.checking);
    act();
  }

  replay() {
    byId('no-straggler').hidden = true;
    this.search.giveUp();
    if (!this.choice) return [this.scene, this.curve].forEach((follower) => follower.giveUp());
    this.scene.update(this.choice, this.player.view());
    this.curve.update({...this.choice, delay: '0'});
  }

  findStraggler() {
    this.player.stop();
    if (this.choice) this.search.update({...this.choice, ...this.player.view()});
  }

  /** @param {number | null} arrived */
  showStraggler(arrived) {
    if (arrived !== null) return this.player.goTo(arrived);
    const {key} = this.player.view();
    const whose = key === undefined ? '' : ` of the key ${keyName(key)}`;
    setText('no-straggler', `With this choice, no record${whose} is late, misses a window or causes a correction.` +
      (key === undefined ? '' : ' The totals cover all keys.'));
    byId('no-straggler').hidden = false;
  }
}

async function start() {
  /** @type {ExploredFile} */
  const file = await api('file');
  describeFile(file);
  new Explorer(file).restore();
}

start().catch(showError);
