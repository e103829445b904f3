// Pieces that several views use.

import { route } from "./address.js";
import { h, show } from "./dom.js";
import * as format from "./format.js";

export { route };

/** @typedef {import("./dom.js").Child} Child */

/** @type {Record<string, string>} */
const TONES = {
  raised: "bad",
  critical: "bad",
  error: "bad",
  new: "bad",
  pending: "warn",
  warning: "warn",
  blind: "warn",
  moved: "warn",
  cleared: "good",
  gone: "good",
  info: "info",
};

/** @param {string} word */
export function toneOf(word) {
  return TONES[word] || "plain";
}

/**
 * @param {string} text
 * @param {string} tone
 */
export function badge(text, tone = toneOf(text)) {
  return h("span", `badge ${tone}`, text);
}

/** @param {string} moment */
export function time(moment) {
  return h("time", { datetime: moment, title: moment }, format.time(moment));
}

/** @param {number} at on the browser's clock */
function ageText(at) {
  return `${format.span((Date.now() - at) / 1000)} ago`;
}

/**
 * It goes on counting by itself, so it stays true when no answer comes.
 * @param {number | null} seconds null for never
 */
export function age(seconds) {
  if (seconds === null) {
    return h("span", "", "never");
  }
  const at = Date.now() - 1000 * seconds;
  return h("span", { class: "nowrap", "data-at": at }, ageText(at));
}

export function advanceAges() {
  for (const element of Array.from(document.querySelectorAll("[data-at]"))) {
    show(element, ageText(Number(element.getAttribute("data-at"))));
  }
}

/**
 * A sentence of the engine's, with its `code` set off and its times made local.
 * @param {string} text
 */
export function prose(text) {
  const marked = /(`[^`]+`|(?<!["'])\d{4}-\d\d-\d\dT[\d:]{8}(?:\.\d+)?Z)/;
  return text.split(marked).map((part, index) => {
    if (index % 2 === 0 || (!part.startsWith("`") && Number.isNaN(Date.parse(part)))) {
      return part;
    }
    return part.startsWith("`") ? h("code", "", part.slice(1, -1)) : time(part);
  });
}

/**
 * @param {string} pipeline
 * @param {string} key
 */
export function keyLink(pipeline, key) {
  return h("a", { class: "key", href: route("key", { pipeline, key }) }, key || "(no key)");
}

/**
 * @param {string} title
 * @param {Child | Child[]} tools
 * @param {...(Child | Child[])} content
 */
export function card(title, tools, ...content) {
  return h(
    "section",
    "card",
    h("header", "", h("h2", "", title), h("div", "tools", tools)),
    ...content,
  );
}

/** @param {string} text */
export function empty(text) {
  return h("p", "empty", text);
}

/**
 * @param {string} tone
 * @param {...(Child | Child[])} content
 */
export function note(tone, ...content) {
  return h("div", { class: `note ${tone}`, role: tone === "bad" && "alert" }, ...content);
}

/** @param {unknown} error */
export function failure(error) {
  return note("bad", prose(error instanceof Error ? error.message : String(error)));
}

/** @param {Problem} problem */
export function problemNote(problem) {
  return note(
    toneOf(problem.severity),
    h("strong", "", `${problem.subject}:`),
    " ",
    prose(problem.message),
    h("p", "", prose(problem.advice)),
  );
}

/**
 * On a phone, each row of a table with the class `stacked` becomes a block.
 * @param {string} kind its class
 * @param {string[]} headings
 * @param {(Child | Child[])[][]} rows
 * @param {string[]} ids of the rows, if a person can act on them
 */
export function table(kind, headings, rows, ids = []) {
  const head = h(
    "tr",
    "",
    headings.map((heading) => h("th", { scope: "col" }, heading)),
  );
  const body = rows.map((cells, index) =>
    h(
      "tr",
      { "data-id": ids[index] },
      cells.map((cell) => h("td", "", cell)),
    ),
  );
  return h("div", "scroll", h("table", kind, h("thead", "", head), h("tbody", "", body)));
}

/**
 * @param {string} name for screen readers
 * @param {Record<string, string>} options the text of each value
 * @param {string} chosen
 * @param {(event: any) => void} onchange
 */
export function choice(name, options, chosen, onchange = () => {}) {
  const items = Object.entries(options).map(([value, text]) =>
    h("option", { value, selected: value === chosen }, text),
  );
  return h("select", { "aria-label": name, onchange }, items);
}

/**
 * A box to search in. `words(box)` is what it holds.
 * @param {string} name
 * @param {string} value
 * @param {() => unknown} oninput
 */
export function searchBox(name, value, oninput) {
  return h("input", { type: "search", placeholder: name, "aria-label": name, value, oninput });
}

/**
 * Without the spaces that come with a pasted name.
 * @param {HTMLInputElement} box
 */
export function words(box) {
  return box.value.trim();
}

/**
 * @param {string} text
 * @param {() => unknown} onclick
 * @param {import("./dom.js").Attributes} attributes
 */
export function button(text, onclick, attributes = {}) {
  return h("button", Object.assign({ type: "button", onclick }, attributes), text);
}

/**
 * @param {number} skip
 * @param {number} length of a page
 * @param {number} total
 * @param {(skip: number) => unknown} turn
 */
export function pager(skip, length, total, turn) {
  const last = Math.min(skip + length, total);
  return (
    total > length &&
    h(
      "footer",
      "",
      h(
        "span",
        "faint",
        `${format.number(skip + 1)}–${format.number(last)} of ${format.number(total)}`,
      ),
      button("Previous", () => turn(Math.max(0, skip - length)), { disabled: skip === 0 }),
      button("Next", () => turn(skip + length), { disabled: last === total }),
    )
  );
}

/** @param {[string, string, string?][]} figures each a name, a value and perhaps a tone */
export function tiles(figures) {
  return h(
    "dl",
    "tiles",
    figures.map(([name, value, tone]) =>
      h("div", "", h("dt", "", name), h("dd", tone || "", value)),
    ),
  );
}

/** @param {Drops} drops */
export function dropBadges(drops) {
  return Object.entries(drops).map(([reason, amount]) =>
    badge(`${format.number(amount)} ${reason}`, "warn"),
  );
}

/** @param {Entry} entry */
export function entryLines(entry) {
  return h(
    "ul",
    "lines",
    entry.lines.map((line) =>
      h(
        "li",
        line.kind,
        h("span", "step", line.step || line.kind),
        h("span", "", prose(line.text)),
      ),
    ),
  );
}

/** How far back the journal is read. */
export const STRETCHES = {
  "15m": "Last 15 minutes",
  "1h": "Last hour",
  "6h": "Last 6 hours",
  "24h": "Last day",
  "3d": "Last 3 days",
  all: "Whole journal",
};
