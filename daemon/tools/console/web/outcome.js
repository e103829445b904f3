// What came of a simulation.

import { h, show } from "./dom.js";
import * as format from "./format.js";
import { badge, note, pager, prose, table, time } from "./parts.js";

/** @typedef {import("./dom.js").Child} Child */

const PAGE = 20;

/**
 * @template Item
 * @param {Item[]} items the first of `total`
 * @param {number} total
 * @param {string[]} headings
 * @param {(item: Item) => (Child | Child[])[]} cellsOf
 */
function pagedTable(items, total, headings, cellsOf) {
  const element = h("div");
  const listed = `${format.number(items.length)} of ${format.number(total)}`;
  const turn = (/** @type {number} */ skip) =>
    show(
      element,
      table("stacked compact", headings, items.slice(skip, skip + PAGE).map(cellsOf)),
      pager(skip, PAGE, items.length, turn),
      items.length < total && note("info", `These are only the first ${listed}.`),
    );
  turn(0);
  return items.length > 0 && element;
}

/**
 * @param {Episode} episode
 * @param {string} remark
 */
function episodeCells({ alert, key, raised, cleared }, remark) {
  return [
    [h("strong", "", alert), " ", h("span", "key", key)],
    [
      h("div", "", time(raised), " – ", cleared ? time(cleared) : "still raised"),
      remark && h("div", "faint", remark),
    ],
  ];
}

/**
 * @param {string} verb
 * @param {string} before
 * @param {string} after
 */
function shift(verb, before, after) {
  const seconds = (Date.parse(after) - Date.parse(before)) / 1000;
  const length = Math.abs(seconds) < 1 ? "under 1s" : format.span(Math.round(Math.abs(seconds)));
  return before !== after && `${verb} ${length} ${seconds < 0 ? "earlier" : "later"}`;
}

/**
 * @param {Episode} before
 * @param {Episode} after
 */
function whatChanged(before, after) {
  return [
    before.severity !== after.severity && `${after.severity}, was ${before.severity}`,
    shift("raised", before.raised, after.raised),
    before.cleared && after.cleared && shift("cleared", before.cleared, after.cleared),
    before.cleared && !after.cleared && "no longer clears",
    !before.cleared && after.cleared && "now clears",
  ]
    .filter(Boolean)
    .join("; ");
}

/** @param {Change} change */
function changeCells({ change, before, after }) {
  return before && after
    ? [badge("changed", "warn"), ...episodeCells(after, whatChanged(before, after))]
    : [badge(change), ...episodeCells(/** @type {Episode} */ (after || before), "")];
}

/**
 * @param {string} title
 * @param {boolean} open
 * @param {Child} content
 */
function section(title, open, content) {
  return content && h("details", { open }, h("summary", "", title), content);
}

/** @param {Comparison} comparison */
function differences({ changes, messages, left_out, ...counts }) {
  const [added, gone, moved, same] = [counts.new, counts.gone, counts.moved, counts.same];
  const told = pagedTable(
    messages.changes,
    messages.added + messages.spared,
    ["Change", "Message", "Sent"],
    ({ change, contact, title, time: sent }) => [
      badge(change, change === "added" ? "bad" : "good"),
      [h("strong", "", contact), " ", title],
      time(sent),
    ],
  );
  return [
    h(
      "h3",
      "",
      "Against the running configuration: ",
      `${format.number(added)} new, ${format.number(gone)} gone, `,
      `${format.number(moved)} changed, ${format.number(same)} the same`,
    ),
    left_out > 0 && note("warn", `${format.count(left_out, "later alarm")} were not compared.`),
    h(
      "div",
      "changes",
      pagedTable(changes, added + gone + moved, ["Change", "Alarm", "Raised"], changeCells),
    ),
    section(`Messages to people: ${messages.added} added, ${messages.spared} spared`, false, told),
  ];
}

/** @param {Simulation} result */
export function outcome(result) {
  const isLate = (/** @type {Episode} */ { raised }) =>
    Date.parse(raised) > Date.parse(result.last_message || "");
  const headings = ["Severity", "Alarm", "Raised"];
  const alarms = pagedTable(result.alerts, result.raised, headings, (each) => [
    badge(each.severity),
    ...episodeCells(each, isLate(each) ? "after the last message" : ""),
  ]);
  const hint = result.comparison ? " The journal has only the topics that Weir reads now." : "";
  return h(
    "div",
    "",
    h(
      "p",
      "outcome",
      `${format.count(result.messages, "message")} from `,
      time(result.from),
      " to ",
      time(result.until),
      ` raised ${format.count(result.raised, "alarm")}`,
      `, and published ${format.count(result.published, "message")}.`,
    ),
    result.silent_sources.length > 0 &&
      note(
        "warn",
        prose(`No message came to \`${result.silent_sources.join("`, `")}\`.${hint}`),
      ),
    result.notes.map((text) => note("warn", prose(text))),
    result.comparison && differences(result.comparison),
    section("All alarms", !result.comparison, alarms),
    section("Counts", false, h("pre", "", result.summary.join("\n"))),
  );
}
