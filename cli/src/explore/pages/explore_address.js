// Keeps the user's choice in the page's address, so that a reload, Back or a link brings it back.

/** Browsers refuse a page that writes its address too often, as a held arrow key would. */
const WRITE_INTERVAL_MS = 100;

let lastWriteAt = -Infinity;
let waitingWrite = 0;
let stepOwed = false;

/** @returns {Record<string, string>} */
export const readAddress = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

/** @param {Record<string, string>} values @param {boolean} isStep Whether Back should undo it. */
export function writeAddress(values, isStep) {
  stepOwed = stepOwed || isStep;
  const write = () => {
    const hash = `#${new URLSearchParams(values)}`;
    if (hash !== location.hash) history[stepOwed ? 'pushState' : 'replaceState'](null, '', hash);
    stepOwed = false;
    lastWriteAt = performance.now();
  };
  clearTimeout(waitingWrite);
  const wait = lastWriteAt + WRITE_INTERVAL_MS - performance.now();
  if (wait > 0) waitingWrite = setTimeout(write, wait);
  else write();
}

/** @param {() => void} changed Called when the user goes to another address of this page. */
export function watchAddress(changed) {
  addEventListener('popstate', () => {
    clearTimeout(waitingWrite);
    changed();
  });
}
