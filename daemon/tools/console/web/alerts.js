// The alerts that need attention, and the history of notices and actions.

import { alarmButtons } from "./actions.js";
import { get } from "./api.js";
import { h, show } from "./dom.js";
import * as format from "./format.js";
import { badge, card, empty, keyLink, pager, route, table, time, toneOf } from "./parts.js";

const PAGE = 25;
const URGENCY = ["raised critical", "raised warning", "raised info"];

/** @param {ListedAlarm} alarm */
function rank(alarm) {
  const place = URGENCY.indexOf(`${alarm.state} ${alarm.severity}`);
  const others = URGENCY.length + (alarm.state === "pending" ? 0 : 1);
  return 2 * (place < 0 ? others : place) + (alarm.acknowledged || alarm.shelved ? 1 : 0);
}

/** @param {ListedAlarm} alarm */
function remarks(alarm) {
  const { acknowledged, shelved } = alarm;
  return [
    alarm.state === "raised" && alarm.reason === "no_data" && badge("no data"),
    alarm.inhibited && badge("held back"),
    acknowledged && badge(`acknowledged by ${acknowledged.by}`),
    shelved && badge(`shelved until ${format.time(shelved.until || "")}`),
  ];
}

/** @param {ListedAlarm} alarm */
function timing(alarm) {
  /** @type {Record<string, [string, string | undefined]>} */
  const moments = {
    raised: ["since ", alarm.since],
    pending: ["due ", alarm.raises_at],
    cleared: ["cleared ", alarm.time],
  };
  const [word, moment] = moments[alarm.state] || [];
  return moment && h("span", "faint nowrap", word, time(moment));
}

/** @param {Happening} each */
function historyRow(each) {
  const event = each.reminder ? "reminder" : each.event;
  return [
    badge(event, toneOf(event === "raised" ? each.severity || "" : event)),
    h("strong", "", each.alert),
    keyLink(each.pipeline, format.label(each.key)),
    each.by ? `by ${each.by}${each.why ? `: ${each.why}` : ""}` : each.message,
    h("span", "faint nowrap", time(each.at)),
  ];
}

/** @returns {View} */
export function alertsView() {
  const [present, past] = [h("div"), h("div")];
  const skips = { present: 0, past: 0 };
  const search = h("input", {
    type: "search",
    placeholder: "Find an alert or key",
    "aria-label": "Find an alert or key",
    oninput: draw,
  });
  let alarms = /** @type {ListedAlarm[]} */ ([]);
  let history = /** @type {Happening[]} */ ([]);

  /** @param {ListedAlarm} alarm */
  function alarmRow(alarm) {
    const key = format.label(alarm.key);
    return [
      badge(alarm.state === "raised" ? alarm.severity || "" : alarm.state),
      h("strong", "", alarm.alert),
      keyLink(alarm.pipeline, key),
      h("div", "row", alarm.message && h("span", "", alarm.message), remarks(alarm)),
      timing(alarm),
      h(
        "div",
        "row buttons",
        h(
          "a",
          { class: "button", href: route("key", { pipeline: alarm.pipeline, key, back: "all" }) },
          "Why",
        ),
        alarmButtons(alarm, alarm.key, refresh),
      ),
    ];
  }

  /**
   * @template {{alert: string, key: Key}} Item
   * @param {"present" | "past"} list
   * @param {Item[]} items
   * @param {string} nothing
   * @param {(page: Item[]) => HTMLElement} tabulate
   */
  function paged(list, items, nothing, tabulate) {
    const wanted = search.value.toLowerCase();
    const found = items.filter(
      (each) => !wanted || `${each.alert} ${format.label(each.key)}`.toLowerCase().includes(wanted),
    );
    const skip = skips[list] < found.length ? skips[list] : 0;
    const turn = (/** @type {number} */ to) => {
      skips[list] = to;
      draw();
    };
    return found.length
      ? [tabulate(found.slice(skip, skip + PAGE)), pager(skip, PAGE, found.length, turn)]
      : empty(wanted ? "Nothing matches." : nothing);
  }

  function draw() {
    show(
      present,
      paged("present", alarms, "All is quiet.", (page) =>
        table("stacked", ["State", "Alert", "Key", "Message", "When", ""], page.map(alarmRow)),
      ),
    );
    show(
      past,
      paged("past", history, "No alert has been raised yet.", (page) =>
        table("stacked", ["Event", "Alert", "Key", "Message", "When"], page.map(historyRow)),
      ),
    );
  }

  async function refresh() {
    const [listed, logged] = await Promise.all([get("alerts"), get("history")]);
    alarms = /** @type {ListedAlarm[]} */ (listed.alerts).sort(
      (left, right) => rank(left) - rank(right),
    );
    history = logged.history.reverse();
    draw();
  }

  return {
    title: "Alerts",
    element: h(
      "div",
      "stack",
      card("Needing attention", search, present),
      card("History", null, past),
    ),
    refresh,
  };
}
