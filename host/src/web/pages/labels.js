// Short names for places with little room. They keep both ends of a name, and never cut a character in two.

const segmenter = new Intl.Segmenter();

/** @param {string} text */
const characters = (text) => Array.from(segmenter.segment(text), ({segment}) => segment);

/** @param {string} key */
export const keyName = (key) => (key === '' ? '(no key)' : key);

/** @param {string} text @param {number} length */
export function clipped(text, length) {
  const all = text.length > length ? characters(text) : [];
  if (all.length <= length) return text;
  const head = Math.max(1, Math.floor((length - 1) / 2));
  return `${all.slice(0, head).join('')}…${all.slice(all.length - Math.max(1, length - 1 - head)).join('')}`;
}

/**
 * The part of `name` in which it leaves the most similar of the others.
 * @param {string} name @param {string[]} others @param {number} length
 */
function distinguishingPart(name, others, length) {
  const own = characters(name);
  const shared = Math.max(...others.map((other) => {
    const theirs = characters(other);
    const first = own.findIndex((character, index) => character !== theirs[index]);
    return first < 0 ? own.length : first;
  }));
  const from = Math.max(0, shared - Math.floor((length - 2) / 2));
  const to = from + length - 2;
  return `${from > 0 ? '…' : ''}${own.slice(from, to).join('')}${to < own.length ? '…' : ''}`;
}

/**
 * A label of about `length` characters for each name, no two alike.
 * @param {string[]} names @param {number} length
 */
export function distinctLabels(names, length) {
  const ends = names.map((name) => clipped(name, length));
  const labels = names.map((name, index) => {
    const rivals = names.filter((_, other) => other !== index && ends[other] === ends[index]);
    return rivals.length > 0 ? distinguishingPart(name, rivals, length) : ends[index];
  });
  return labels.map((label, index) => (labels.indexOf(label) < index ? `${label} #${index + 1}` : label));
}
