// The only ways in which the pages show data. Nothing here parses text as markup.

const WRAPPED_LENGTH = 32;
const SCROLLED_LENGTH = 200;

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
 * Leaves each child that is still wanted in its place, so that it keeps its focus, selection and scrolling.
 * @param {Element} parent @param {Element[]} children
 */
function updateChildren(parent, children) {
  let unmatched = [...parent.children];
  for (const child of children) {
    const match = unmatched.findIndex((old) => old.isEqualNode(child));
    if (match < 0) parent.insertBefore(child, unmatched[0] || null);
    unmatched.slice(0, Math.max(0, match)).forEach((old) => old.remove());
    unmatched = unmatched.slice(match + 1);
  }
  unmatched.forEach((old) => old.remove());
}

/** @param {string} id @param {Element[]} children */
export const setChildren = (id, children) => updateChildren(byId(id), children);

/**
 * Long text is wrapped rather than cut, since neither a finger nor a keyboard can hover.
 * @param {Node|string} content
 */
function readable(content) {
  const {length} = typeof content === 'string' ? content : content.textContent || '';
  if (length <= WRAPPED_LENGTH) return content;
  const box = element('div', 'long', content);
  if (length > SCROLLED_LENGTH) box.tabIndex = 0;
  return box;
}

/**
 * @param {string} id
 * @param {string[]} headings
 * @param {(Node|string)[][]} rows
 * @param {number[]} numeric The columns to align on the right.
 */
export function setTable(id, headings, rows, numeric) {
  const table = /** @type {HTMLTableElement} */ (byId(id));
  /** @param {string} tag @param {(Node|string)[]} cells */
  const line = (tag, cells) =>
    element('tr', '', ...cells.map((cell, at) => element(tag, numeric.includes(at) ? 'number' : '', readable(cell))));
  updateChildren(table.createTHead(), [line('th', headings)]);
  updateChildren(table.tBodies[0] || table.createTBody(), rows.map((cells) => line('td', cells)));
}

/**
 * A bar within a track. Both ends are shares of the track's width.
 * @param {string} tone @param {number} from @param {number} to
 */
export function bar(tone, from, to) {
  const filled = element('span', tone);
  filled.style.left = `${from * 100}%`;
  filled.style.width = `${(to - from) * 100}%`;
  return element('span', 'track', filled);
}
