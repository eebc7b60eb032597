// The explorer: sends each choice to the engine, and shows what comes back.

import {api, byId, element, messageOf, pause, setChildren, setTable, setText} from './dom.js';
import {drawCurve, drawScene, keyName, WINDOW_TONES} from './explore_charts.js';
import {Controls, input} from './explore_controls.js';
import {clipped, count, counted, duration, percent, timestamp, SECOND} from './format.js';

const TABLE_ROWS = 100;
const FRAME_MS = 50;
/** Playing takes this long to cross what is on view. */
const PLAY_MS = 24 * SECOND;

const arrival = input('arrival');
const zoom = /** @type {HTMLSelectElement} */ (byId('zoom'));
const keyList = /** @type {HTMLSelectElement} */ (byId('key'));

/** @param {string} message */
function showError(message) {
  setText('error', message);
  byId('error').hidden = message === '';
}

/**
 * Returns a function that brings a part of the page up to date. One request is under way at a time, and only the
 * newest follows it, so a dragged slider builds no backlog.
 * @param {string} path
 * @param {() => Record<string, string>} request
 * @param {(reply: any) => void} show
 * @param {HTMLElement} part Has the class `busy` meanwhile.
 */
function follow(path, request, show, part) {
  let asked = '';
  let running = false;
  const update = () => {
    if (running) return;
    const wanted = JSON.stringify(request());
    running = wanted !== asked;
    part.classList.toggle('busy', running);
    if (!running) return;
    asked = wanted;
    api(path, request()).then(show).catch((error) => showError(messageOf(error))).finally(() => {
      running = false;
      update();
    });
  };
  return update;
}

/** @param {ExploredFile} file */
function describe(file) {
  document.title = `${file.name} · weir explore`;
  setText('file', file.name);
  const order = file.worstDisorder === 0 ? 'in order' : `up to about ${duration(file.worstDisorder)} out of order`;
  setText('about', `${counted(file.records, file.generated ? 'generated sale' : 'record')}, ${order}`);
  byId('download').hidden = !file.generated;
  byId('rejection').hidden = file.rejected === 0;
  setText('rejection', `${counted(file.rejected, 'bad record')} left out, such as ${file.rejection}`);

  arrival.max = String(file.records);
  arrival.valueAsNumber = file.records;
  zoom.add(new Option('All records', String(file.records)));
  for (const records of [100000, 10000, 1000, 100].filter((size) => size < file.records)) {
    zoom.add(new Option(`${count(records)} records`, String(records)));
  }
  keyList.add(new Option('All keys'));
  for (const key of file.keys) keyList.add(new Option(clipped(keyName(key), 60)));
  keyList.hidden = file.keys.length < 2;
}

/** @param {Scene} scene @param {ExploredFile} file */
function showScene(scene, file) {
  const {arrived, ...totals} = scene.totals;
  for (const [name, total] of Object.entries(totals)) setText(`total-${name}`, count(total));
  const watermark = scene.watermark === null ? '' : `; the watermark is at ${timestamp(scene.watermark)}`;
  setText('position', arrived === file.records
    ? `All ${count(arrived)} have arrived, ${percent(totals.late, arrived)} of them late. Press Play to replay them.`
    : `${count(arrived)} of ${count(file.records)} have arrived${watermark}`);
  const someKeys = keyList.selectedIndex === 0 && file.keys.length > scene.keys.length;
  setText('drawn', [
    scene.sampled ? 'The dots are a sample; the totals are exact.' : '',
    someKeys ? 'Windows are drawn for the commonest keys.' : '',
    scene.windowsDropped ? 'Zoom in to see the earlier windows.' : '',
  ].join(' '));
  // Lines break between flags.
  setChildren('command', scene.command.split(/(?<= )(?=--)/).map((part) => element('span', '', part)));
  setTable('windows', ['Key', 'State', 'Start', 'End', 'Count', 'Sum'],
    scene.windows.slice(-TABLE_ROWS).reverse().map(({key, state, start, end, sum, ...rest}) => [
      keyName(key),
      element('span', `badge ${state === 'closed' ? 'grey' : WINDOW_TONES[state]}`, state),
      timestamp(start),
      timestamp(end),
      count(rest.count),
      sum,
    ]), [4, 5]);
  drawScene(scene);
  showError('');
}

/** @param {Curve} curve @param {number} records */
function showCurve(curve, records) {
  drawCurve(curve, records);
  const enough = curve.points.find(({late}) => late === 0);
  const advice = enough ? `None is late at ${duration(enough.delay)}.` : '';
  setText('curve-note', `Each point is a run over the whole file. ${advice}`);
}

/**
 * Returns the means to stop playing.
 * @param {() => void} moved
 */
function setUpPlayer(moved) {
  /** @type {object | undefined} */
  let playing;
  const stop = () => {
    playing = undefined;
    setText('play', 'Play');
  };
  const play = async () => {
    const self = playing = {};
    setText('play', 'Pause');
    let position = arrival.value === arrival.max ? 0 : arrival.valueAsNumber;
    while (playing === self) {
      arrival.valueAsNumber = Math.floor(position);
      moved();
      if (arrival.value === arrival.max) stop();
      position += Number(zoom.value) * FRAME_MS / PLAY_MS;
      await pause(FRAME_MS);
    }
  };
  byId('play').addEventListener('click', () => (playing ? stop() : play()));
  arrival.addEventListener('input', () => {
    stop();
    moved();
  });
  return stop;
}

async function copyCommand() {
  // Selected first, since a browser gives the clipboard only to localhost and HTTPS.
  const selection = getSelection();
  if (selection) selection.selectAllChildren(byId('command'));
  if (!navigator.clipboard) return;
  await navigator.clipboard.writeText(byId('command').textContent || '');
  setText('copy', 'Copied');
  await pause(1.5 * SECOND);
  setText('copy', 'Copy');
}

async function start() {
  /** @type {ExploredFile} */
  const file = await api('file');
  describe(file);
  const request = () => ({
    ...controls.choice(),
    arrived: arrival.value,
    zoom: zoom.value,
    ...(keyList.selectedIndex > 0 ? {key: file.keys[keyList.selectedIndex - 1]} : {}),
  });

  const curveRequest = () => ({window: controls.choice().window, lateness: controls.choice().lateness});
  const updateScene = follow('scene', request, (scene) => showScene(scene, file), document.body);
  const updateCurve = follow('curve', curveRequest, (curve) => showCurve(curve, file.records), byId('curve'));

  const update = () => {
    updateScene();
    updateCurve();
  };
  /** @type {Controls} */
  const controls = new Controls(file, update);
  const stopPlaying = setUpPlayer(updateScene);
  const goToStraggler = async () => {
    stopPlaying();
    /** @type {{arrived: number | null}} */
    const {arrived} = await api('next', request());
    if (arrived === null) {
      setText('position', 'With this choice, no record is late or causes a correction.');
      return;
    }
    arrival.valueAsNumber = arrived;
    updateScene();
  };
  zoom.addEventListener('change', updateScene);
  keyList.addEventListener('change', updateScene);
  byId('next').addEventListener('click', () => goToStraggler().catch((error) => showError(messageOf(error))));
  byId('copy').addEventListener('click', () => copyCommand().catch((error) => showError(messageOf(error))));
  update();
}

start().catch((error) => showError(messageOf(error)));
