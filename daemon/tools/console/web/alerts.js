// The alarms that need attention, and the latest notices and actions.

import { alarmButtons } from "./actions.js";
import { remember } from "./address.js";
import * as say from "./alarm_words.js";
import { get } from "./api.js";
import { h, show } from "./dom.js";
import * as format from "./format.js";
import {
  badge,
  card,
  empty,
  keyLink,
  pager,
  searchBox,
  table,
  time,
  toneOf,
  words,
} from "./parts.js";
import { session } from "./session.js";

const PAGE = 25;
const URGENCY = ["raised critical", "raised warning", "raised info"];
// The server shares a long list between pages for longer. Beyond this its age is shown.
const OLD_MS = 5000;

/** @param {ListedAlarm} alarm */
function rank(alarm) {
  const place = URGENCY.indexOf(`${alarm.state} ${alarm.severity}`);
  const others = URGENCY.length + (alarm.state === "pending" ? 0 : 1);
  return 2 * (place < 0 ? others : place) + (alarm.acknowledged || alarm.shelved ? 1 : 0);
}

/** @param {{alert: string, key: Key}} each */
function alarmLink({ alert, key }) {
  return h("a", { class: "alert", href: say.alarmRoute(alert, format.label(key)) }, alert);
}

/** @param {Happening} each */
function eventWord(each) {
  return each.reminder ? "reminder" : each.event;
}

/**
 * A reason comes first, because it says that no reading brought the event on.
 * @param {Happening} each
 */
function eventText(each) {
  const reason = say.reasonText(each.reason);
  if (each.event === "raised" || each.event === "cleared") {
    return [format.sentence(reason), each.message].filter(Boolean).join(". Last: ");
  }
  const until = each.until && `until ${format.time(each.until)}`;
  const parts = reason
    ? [`${reason}.`, each.why && `It was for: ${each.why}`]
    : [until, say.signed(each)];
  return format.sentence(parts.filter(Boolean).join(" "));
}

/** @param {Happening} each */
function historyRow(each) {
  const event = eventWord(each);
  const unmeasured = event === "cleared" && each.reason;
  return [
    badge(event, unmeasured ? "plain" : toneOf(event === "raised" ? each.severity || "" : event)),
    alarmLink(each),
    keyLink(each.pipeline, format.label(each.key)),
    eventText(each),
    h("span", "faint nowrap", time(each.at)),
  ];
}

/** @param {string} text */
function searchable(text) {
  return text.toLowerCase().replace(/_/g, " ");
}

/**
 * @param {URLSearchParams} query
 * @returns {View}
 */
export function alertsView(query) {
  const [present, past, asOf] = [h("div"), h("div"), h("span", "faint")];
  const skips = { present: Number(query.get("present")), past: Number(query.get("past")) };
  const search = searchBox("Search", query.get("search") || "", () =>
    turn({ present: 0, past: 0 }),
  );
  let alarms = /** @type {ListedAlarm[]} */ ([]);
  let history = /** @type {Happening[]} */ ([]);
  let closed = false;

  /** @param {ListedAlarm} alarm */
  function alarmRow(alarm) {
    const [word, moment] = say.momentOf(alarm);
    return [
      say.stateBadge(alarm),
      alarmLink(alarm),
      keyLink(alarm.pipeline, format.label(alarm.key)),
      [say.alarmText(alarm), ...say.remarks(alarm).map((text) => h("p", "remark", text))],
      moment && h("span", "faint nowrap", `${word} `, time(moment)),
      h(
        "div",
        "row buttons",
        alarmButtons(alarm, alarm.key, () => refresh().catch(() => {})),
      ),
    ];
  }

  /**
   * @template {{alert: string, key: Key}} Item
   * @param {"present" | "past"} list
   * @param {Item[]} items
   * @param {(item: Item) => string[]} shown the other words of its row
   * @param {(page: Item[]) => HTMLElement} tabulate
   */
  function paged(list, items, shown, tabulate) {
    const wanted = searchable(words(search));
    const found = items.filter(
      (each) =>
        !wanted ||
        searchable([each.alert, format.label(each.key), ...shown(each)].join(" ")).includes(wanted),
    );
    const skip = skips[list] < found.length ? skips[list] : 0;
    const turnTo = (/** @type {number} */ to) => turn({ [list]: to });
    const nothing = list === "present" ? "All is quiet." : "No alarm has been raised yet.";
    return found.length
      ? [tabulate(found.slice(skip, skip + PAGE)), pager(skip, PAGE, found.length, turnTo)]
      : empty(wanted ? "Nothing matches." : nothing);
  }

  /** @param {Partial<typeof skips>} to */
  function turn(to) {
    remember(Object.assign({ search: words(search) }, Object.assign(skips, to)));
    draw();
  }

  function draw() {
    const alarmWords = (/** @type {Alarm} */ alarm) =>
      [alarm.state, say.stateWord(alarm), say.alarmText(alarm)].concat(say.remarks(alarm));
    show(
      present,
      paged("present", alarms, alarmWords, (page) =>
        table(
          "stacked",
          ["State", "Alert", "Key", "Message", "When", ""],
          page.map(alarmRow),
          page.map((alarm) => JSON.stringify([alarm.alert, alarm.key])),
        ),
      ),
    );
    const eventWords = (/** @type {Happening} */ each) => [eventWord(each), eventText(each)];
    show(
      past,
      paged("past", history, eventWords, (page) =>
        table(
          "stacked",
          ["Event", "Alert", "Key", "Message", "When"],
          page.map(historyRow),
          page.map((each) => JSON.stringify([each.at, each.alert, each.key])),
        ),
      ),
    );
  }

  async function refresh() {
    const [listed, logged] = await Promise.all([get("alerts"), get("history")]);
    if (closed) {
      return;
    }
    alarms = /** @type {ListedAlarm[]} */ (listed.alerts).sort(
      (left, right) => rank(left) - rank(right),
    );
    history = logged.history.reverse();
    const behind = session.status && Date.parse(session.status.as_of) - Date.parse(listed.as_of);
    show(asOf, Number(behind) > OLD_MS && ["as of ", time(listed.as_of)]);
    draw();
  }

  return {
    title: "Alarms",
    element: h(
      "div",
      "stack",
      card("Needing attention", [asOf, search], present),
      card("Latest events", null, past),
    ),
    refresh,
    close() {
      closed = true;
    },
  };
}
