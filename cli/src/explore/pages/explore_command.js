// The `weir run` command for the present choice. The server writes and quotes it.

import {byId, element, setChildren, setText} from './dom.js';
import {SECOND} from './format.js';
import {pause} from './server.js';

let command = '';

/** @param {CheckedChoice} checked */
export function showCommand(checked) {
  const next = 'command' in checked ? checked.command : '';
  if (next !== command) setText('copy', 'Copy');
  command = next;
  byId('copy').toggleAttribute('disabled', !command);
  // Lines break between flags.
  const parts = command ? command.split(/(?<= )(?=--)/) : ['There is no command until the marked choice is mended.'];
  setChildren('command', parts.map((part) => element('span', '', part)));
}

export async function copyCommand() {
  if (!command) return;
  // Selected first, since a browser gives the clipboard only to localhost and HTTPS.
  const selection = getSelection();
  if (selection) selection.selectAllChildren(byId('command'));
  const copied = navigator.clipboard && await navigator.clipboard.writeText(command).then(() => true, () => false);
  setText('copy', copied ? 'Copied' : 'Selected');
  await pause(3 * SECOND);
  setText('copy', 'Copy');
}
