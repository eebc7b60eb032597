// The top of the live page: the job's name and state, what is wrong, and its latest warnings.

import {byId, element, setChildren, setText} from './dom.js';
import {clock, duration, SECOND} from './format.js';
import {hasEnded} from './live_job.js';
import {messageOf, NoAnswer} from './server.js';

const TONES = {
  starting: 'blue',
  running: 'accent',
  quiet: 'grey',
  waiting: 'amber',
  stuck: 'red',
  finished: 'blue',
  stopped: 'grey',
  failed: 'red',
  standby: 'grey',
};

/** @param {string} tone @param {string} text */
const notice = (tone, text) => element('p', `notice ${tone}`, text);

/** @param {string} word @param {string} tone @param {Element[]} notices */
function drawState(word, tone, notices) {
  setText('health', word);
  byId('health').className = `badge ${tone}`;
  document.title = `${byId('job').textContent} · ${word}`;
  setChildren('notices', notices);
}

/** @param {JobStatus} status */
function ending({health: {state}, failure}) {
  if (failure !== null) return notice('red', `The job failed: ${failure}`);
  const how = state === 'finished' ? 'has finished' : 'was stopped';
  return notice(TONES[state], `The job ${how}. These are its final figures.`);
}

/** @param {JobStatus} status */
export function drawHealth(status) {
  const {state, problems, notes} = status.health;
  document.body.classList.remove('stale');
  setText('job', status.job);
  setText('uptime', `${hasEnded(status) ? 'after' : 'for'} ${duration(Math.floor(status.seconds) * SECOND)}`);
  drawState(state, TONES[state], hasEnded(status) ? [ending(status)] : [
    ...problems.map((problem) => notice('red', problem)),
    ...notes.map((note) => notice('amber', note)),
  ]);
  byId('warnings-card').hidden = status.warnings.length === 0;
  setChildren('warnings', [...status.warnings].reverse().map(({at, text}) =>
    element('p', '', element('span', 'muted', `${clock(at, SECOND)} `), text)));
}

/**
 * Marks the figures as old.
 * @param {unknown} error
 */
export function drawSilence(error) {
  document.body.classList.add('stale');
  setText('uptime', '');
  drawState(error instanceof NoAnswer ? 'not answering' : 'not updating', 'red', [notice('red', messageOf(error))]);
}
