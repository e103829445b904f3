// CodeMirror, set up for a configuration.
/* global CodeMirror */

import { h } from "./dom.js";
import { prose } from "./parts.js";
import { contentColumn } from "./yaml_place.js";

/** @typedef {{line: number, ch: number}} Position */

/** They are large, so only the editor loads them. Each adds itself to the page's globals. */
export async function loadLibraries() {
  const load = (/** @type {string} */ name) => import(`./${name}.js`);
  await load("codemirror");
  await Promise.all(["yaml", "show-hint", "comment", "diff"].map(load));
}

/** @param {any} editor */
function breakLine(editor) {
  const { line, ch } = editor.getCursor("from");
  const typed = editor.getLine(line).slice(0, ch);
  const opens = /:\s*(?:[|>]-?\s*)?$/.test(typed);
  editor.replaceSelection(`\n${" ".repeat(contentColumn(typed) + (opens ? 2 : 0))}`);
}

/**
 * @param {HTMLElement} parent
 * @param {string} text
 * @param {{
 *   changed(): void,
 *   moved(lines: string[], cursor: Position): void,
 *   suggest(lines: string[], cursor: Position):
 *     {start: string, list: import("./completion.js").Suggestion[]},
 * }} owner
 */
export function makeCodeArea(parent, text, owner) {
  const editor = CodeMirror(parent, {
    value: text,
    mode: "yaml",
    theme: "weir",
    lineNumbers: true,
    screenReaderLabel: "Configuration",
    viewportMargin: 1000, // The browser's own search finds only the lines that are drawn.
    extraKeys: {
      Enter: breakLine,
      Tab: "indentMore",
      "Shift-Tab": "indentLess",
      Esc: () => editor.getInputField().blur(),
      "Ctrl-Space": complete,
      "Ctrl-/": () => editor.toggleComment({ indent: true }),
      "Cmd-/": () => editor.toggleComment({ indent: true }),
    },
  });
  const lines = () => /** @type {string[]} */ (editor.getValue().split("\n"));
  /** @type {(() => void)[]} */
  let unmarks = [];

  function hint() {
    const to = editor.getCursor();
    const { start, list } = owner.suggest(lines(), to);
    return {
      from: { line: to.line, ch: to.ch - start.length },
      to,
      list: list.map((each) => ({
        text: each.text,
        render: (/** @type {HTMLElement} */ item) =>
          item.append(h("strong", "", each.word), h("span", "", prose(each.help))),
      })),
    };
  }

  function complete() {
    editor.showHint({ hint, completeSingle: false, closeCharacters: /[\s:,(){}[\]]/ });
  }

  /** @param {Diagnostic} diagnostic */
  function markOne({ line, column, level }) {
    const handle = editor.addLineClass(line - 1, "background", `${level}-line`);
    const before = [...editor.getLine(line - 1)].slice(0, column - 1).join("");
    const [word] = /^(\w+|.?)/.exec(editor.getLine(line - 1).slice(before.length)) || [""];
    const mark = editor.markText(
      { line: line - 1, ch: before.length },
      { line: line - 1, ch: before.length + word.length },
      { className: `${level}-word` },
    );
    return () => {
      editor.removeLineClass(handle, "background");
      mark.clear();
    };
  }

  addEventListener("resize", () => editor.closeHint()); // Its list would stay where it was.
  editor.on("changes", owner.changed);
  editor.on("cursorActivity", () => owner.moved(lines(), editor.getCursor()));
  editor.on("inputRead", (/** @type {unknown} */ _, /** @type {{text: string[]}} */ change) => {
    if (/^\w$/.test(change.text.join("\n")) && !editor.state.completionActive) {
      complete();
    }
  });

  return {
    /** @type {() => string} */
    text: () => editor.getValue(),
    lines,
    undo: () => editor.undo(),
    redo: () => editor.redo(),
    /** @type {() => {undo: number, redo: number}} */
    history: () => editor.historySize(),
    /** For when it has been out of sight. */
    redraw: () => editor.refresh(),
    /**
     * One step for undo, which touches only what differs and brings that into view.
     * @param {string} wanted
     */
    replace(wanted) {
      const present = editor.getValue();
      const shorter = Math.min(present.length, wanted.length);
      let [head, tail] = [0, 0];
      while (head < shorter && present[head] === wanted[head]) {
        head += 1;
      }
      const fromEnd = (/** @type {string} */ whole) => whole[whole.length - 1 - tail];
      while (head + tail < shorter && fromEnd(present) === fromEnd(wanted)) {
        tail += 1;
      }
      const [from, to] = [head, present.length - tail].map((at) => editor.posFromIndex(at));
      editor.replaceRange(wanted.slice(head, wanted.length - tail), from, to);
      editor.scrollIntoView({ from, to: editor.posFromIndex(wanted.length - tail) }, 40);
    },
    /** @param {Diagnostic[]} diagnostics */
    mark(diagnostics) {
      editor.operation(() => {
        unmarks.forEach((unmark) => unmark());
        const placed = diagnostics.filter(({ line }) => line > 0 && line <= editor.lineCount());
        unmarks = placed.map(markOne);
      });
    },
    /**
     * @param {number} line from 1
     * @param {number} column
     */
    goTo(line, column) {
      editor.focus();
      editor.setCursor({ line: line - 1, ch: column - 1 });
    },
  };
}
