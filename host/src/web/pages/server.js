// The only way in which the pages take in data.

/** Nothing that is weir's has answered. */
export class NoAnswer extends Error {
  constructor() {
    super('weir is not answering. It may be frozen, killed or out of reach; these are its last figures.');
  }
}

/** The server that this page first heard from. */
let instance = '';

/**
 * Keeps the digits of a number that a double would round, such as a large exact sum.
 * @param {string} key @param {unknown} value @param {{source?: string}} [context]
 */
function keepDigits(key, value, context) {
  const source = context && context.source;
  const rounded = typeof value === 'number' && source && source.length > 15 && String(value) !== source;
  return rounded ? source : value;
}

/**
 * Throws NoAnswer, or the server's own message if it refuses. Loads the page afresh if another server has taken the
 * port, since that may be another job, the explorer or another release.
 * @param {string} path @param {Record<string, string>} [query] @param {RequestInit} [options]
 * @returns {Promise<any>}
 */
export async function api(path, query = {}, options = {}) {
  const lost = () => Promise.reject(new NoAnswer());
  const reply = await fetch(`api/${path}?${new URLSearchParams(query)}`, options).catch(lost);
  const answeredBy = reply.headers.get('Weir-Instance');
  if (!answeredBy) throw new NoAnswer();
  if (instance && answeredBy !== instance) {
    location.reload();
    return new Promise(() => undefined);
  }
  instance = answeredBy;
  const text = await reply.text().catch(lost);
  if (!reply.ok) throw new Error(text);
  return JSON.parse(text, path === 'rows' ? keepDigits : undefined);
}

/** @param {unknown} error */
export const messageOf = (error) => (error instanceof Error ? error.message : String(error));

/** @param {number} ms */
export const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
