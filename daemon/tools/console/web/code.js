// A text area for YAML. A coloured copy of its text lies behind it, with line numbers and marks.

import { h, show } from "./dom.js";

const INDENT = "  ";
const MOST_COLOURED_LINES = 1500;

/** @param {string} line */
function coloured(line) {
  const comment = /(^|\s)#.*$/.exec(line);
  const code = comment ? line.slice(0, comment.index) : line;
  const parts = code.split(/((?<=^[\s-]*|[{,]\s*)[\w$]+(?=:(?:\s|$)))/);
  return [
    ...parts.map((part, index) => (index % 2 ? h("span", "name", part) : part)),
    comment && h("span", "faint", comment[0]),
  ];
}

/** @param {() => void} changed */
export function makeCodeArea(changed) {
  const backdrop = h("div", { class: "backdrop", "aria-hidden": "true" });
  const area = h("textarea", {
    "aria-label": "Configuration",
    spellcheck: "false",
    autocapitalize: "off",
    wrap: "off",
    oninput,
    onkeydown,
  });
  const element = h("div", "code", h("div", "sheet", backdrop, area));
  let diagnostics = /** @type {Diagnostic[]} */ ([]);

  function paint() {
    show(
      backdrop,
      area.value.split("\n").map((line, index) => {
        const own = diagnostics.find((each) => each.line === index + 1);
        return h("div", own ? own.level : "", index < MOST_COLOURED_LINES ? coloured(line) : line);
      }),
    );
  }

  function oninput() {
    paint();
    changed();
  }

  /**
   * Enter keeps the indentation. Tab is left alone, so that a keyboard can leave.
   * @param {KeyboardEvent} event
   */
  function onkeydown(event) {
    if (event.key === "Enter" && !event.ctrlKey && !event.metaKey) {
      const line = area.value.slice(0, area.selectionStart).split("\n").pop() || "";
      const depth = " ".repeat(line.search(/[^ -]|$/));
      event.preventDefault();
      // Unlike setRangeText, this can be undone.
      document.execCommand("insertText", false, `\n${depth}${line.endsWith(":") ? INDENT : ""}`);
    }
  }

  return {
    element,
    text: () => area.value,
    /** @param {string} text */
    replace(text) {
      area.value = text;
      oninput();
    },
    /** @param {Diagnostic[]} found */
    mark(found) {
      diagnostics = found;
      paint();
    },
    /**
     * @param {number} line from 1
     * @param {number} column
     */
    goTo(line, column) {
      const before = area.value.split("\n").slice(0, Math.max(0, line - 1));
      const at = before.reduce((sum, each) => sum + each.length + 1, 0) + Math.max(0, column - 1);
      area.focus({ preventScroll: true });
      area.setSelectionRange(at, at);
      const row = backdrop.children[before.length];
      if (row) {
        row.scrollIntoView({ block: "nearest" });
      }
    },
  };
}
