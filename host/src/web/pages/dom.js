// The only ways in which the pages take in and show data. Nothing here parses text as markup.

/** @param {string} id */
export function byId(id) {
  const found = document.getElementById(id);
  if (!found) throw new Error(`The page has no #${id}`);
  return found;
}

/**
 * Leaves equal text alone, so that it stays selected.
 * @param {string} id @param {string} text
 */
export function setText(id, text) {
  if (byId(id).textContent !== text) byId(id).textContent = text;
}

/** @param {string} tag @param {string} className @param {...(Node|string)} children */
export function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

/**
 * Leaves equal content alone.
 * @param {string} id @param {Element[]} children
 */
export function setChildren(id, children) {
  const parent = byId(id);
  const same = parent.children.length === children.length &&
    children.every((child, index) => child.isEqualNode(parent.children[index]));
  if (!same) parent.replaceChildren(...children);
}

/**
 * @param {string} id
 * @param {string[]} headings
 * @param {(Node|string)[][]} rows
 * @param {number[]} numeric The columns to align on the right.
 */
export function setTable(id, headings, rows, numeric) {
  /** @param {string} tag @param {(Node|string)[]} cells */
  const line = (tag, cells) =>
    element('tr', '', ...cells.map((cell, column) => {
      const made = element(tag, numeric.includes(column) ? 'number' : '', cell);
      if (typeof cell === 'string' && cell.length > 40) made.title = cell;
      return made;
    }));
  setChildren(id, [
    element('thead', '', line('th', headings)),
    element('tbody', '', ...rows.map((cells) => line('td', cells))),
  ]);
}

/**
 * Keeps the digits of a number that a double would round, such as a large exact sum.
 * @param {string} key @param {unknown} value @param {{source?: string}} [context]
 */
function keepDigits(key, value, context) {
  const source = context && context.source;
  return typeof value === 'number' && source && source.length > 15 && String(value) !== source ? source : value;
}

/**
 * Throws the server's own message if it refuses.
 * @param {string} path @param {Record<string, string>} [query]
 * @returns {Promise<any>}
 */
export async function api(path, query = {}) {
  const reply = await fetch(`api/${path}?${new URLSearchParams(query)}`).catch(() => {
    throw new Error('weir is not answering. It may have ended or been stopped; these are its last figures.');
  });
  const text = await reply.text();
  if (!reply.ok) throw new Error(text);
  return JSON.parse(text, path === 'rows' ? keepDigits : undefined);
}

/** @param {unknown} error */
export const messageOf = (error) => (error instanceof Error ? error.message : String(error));

/** @param {number} ms */
export const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
