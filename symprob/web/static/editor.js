// The worksheet's text area, with its line numbers and the marks of faults.

import { word } from "./words.js";

export const worksheet = document.getElementById("worksheet");
const lines = document.getElementById("lines");
const faults = document.getElementById("faults");

export function element(tag, text, properties = {}) {
  return Object.assign(document.createElement(tag), { textContent: text }, properties);
}

/** Number the lines afresh, with no marks. */
export function showLines() {
  const numbered = new DocumentFragment();
  for (const text of worksheet.value.split("\n")) numbered.append(element("div", text));
  lines.replaceChildren(numbered);
  faults.replaceChildren();
}

/** Mark the line of a block that failed, and list its message, which leads to the place. */
export function markFault(block, message) {
  const line = block.error_line || block.line;
  lines.children[line - 1]?.classList.add(block.status);
  faults.append(element("button", word("line", line) + message, { onclick: () => moveTo(line, block.column) }));
}

function moveTo(line, column) {
  const before = worksheet.value.split("\n").slice(0, line - 1);
  const offset = before.reduce((length, text) => length + text.length + 1, Math.max(column - 1, 0));
  worksheet.focus();
  worksheet.setSelectionRange(offset, offset);
  lines.children[line - 1]?.scrollIntoView({ block: "nearest" });
}
