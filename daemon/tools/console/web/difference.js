// How a draft differs from the running configuration.
/* global Diff */

import { h } from "./dom.js";
import { badge, empty } from "./parts.js";

const MOST_LINES = 2000;
const CONTEXT = { context: 3 };
const TONES = { added: "good", changed: "warn", removed: "bad" };
/** @type {Record<string, string>} */
const NOUNS = {
  sources: "source",
  pipelines: "pipeline",
  tables: "table",
  schedules: "schedule",
  contacts: "contact",
  notify: "policy",
};

/** @param {string} text */
function ended(text) {
  return text.replace(/([^\n])$/, "$1\n");
}

/**
 * The edits that made `draft` of `base`, made to `running` instead. False if they do not fit.
 * @param {string} base
 * @param {string} draft
 * @param {string} running
 */
export function carriedOver(base, draft, running) {
  return Diff.applyPatch(running, Diff.createPatch("draft", base, ended(draft), "", "", CONTEXT));
}

/** @param {DraftChange[]} changes */
export function changeList(changes) {
  const item = (/** @type {DraftChange} */ { section, name, kind, keys }) =>
    h(
      "li",
      "row",
      badge(kind, TONES[kind]),
      h("span", "", `${NOUNS[section]} `, h("strong", "", name)),
      keys.map((key) => h("code", "", key)),
    );
  return changes.length > 0 && h("ul", "draft-changes", changes.map(item));
}

/**
 * @param {string} running
 * @param {string} draft
 */
export function lineDifference(running, draft) {
  const patch = Diff.structuredPatch("", "", running, ended(draft), "", "", CONTEXT);
  const rows = patch.hunks.flatMap(({ newStart, lines }) => [
    h("div", "hunk", `Line ${newStart}`),
    ...lines
      .slice(0, MOST_LINES)
      .map((line) => h(line[0] === "+" ? "ins" : line[0] === "-" ? "del" : "div", "", line)),
    lines.length > MOST_LINES && h("div", "hunk", `${lines.length - MOST_LINES} more lines`),
  ]);
  return rows.length > 0
    ? h("div", "difference", rows)
    : empty("The draft is the same as the running configuration.");
}
