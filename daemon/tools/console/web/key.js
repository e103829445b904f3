// One key: its chart, why its alerts stand as they do, its state, and the events behind them.

import { alarmButtons } from "./actions.js";
import { route } from "./address.js";
import { h, show } from "./dom.js";
import * as format from "./format.js";
import { keyChart, verdictList } from "./key_chart.js";
import { age, badge, card, empty, entryLines, prose, table, time } from "./parts.js";

const WINDOWS_SHOWN = 5;

/** @param {Why} why */
function alarmsIn(why) {
  return why.state ? why.state.steps.flatMap((step) => step.state.alerts || []) : [];
}

/**
 * One for each state that its alerts are in, and `quiet` only if they all are.
 * @param {Why} why
 */
function stateBadges(why) {
  const states = new Set(why.alerts.map((each) => each.state));
  if (states.has("raised") || states.has("pending")) {
    states.delete("cleared");
  }
  if (states.size > 1) {
    states.delete("quiet");
  }
  return Array.from(states, (state) => badge(state));
}

/** @param {unknown} value */
function valueText(value) {
  if (value instanceof Node) {
    return value;
  }
  return typeof value === "number" ? format.number(value) : prose(format.plain(value));
}

/** @param {KeyState} state */
function stateParts(state) {
  const facts = (/** @type {[string, unknown][]} */ pairs) =>
    h(
      "dl",
      "facts",
      pairs.flatMap(([name, value]) => [h("dt", "", name), h("dd", "", valueText(value))]),
    );
  const steps = state.steps.flatMap((step, index) => {
    const windows = step.state.windows || [];
    const rest = Object.entries(step.state).filter(
      ([name]) => !["windows", "alerts", "slices"].includes(name),
    );
    const rows = windows.slice(0, WINDOWS_SHOWN).map((open) => Object.values(open).map(valueText));
    return rest.length + windows.length === 0
      ? []
      : [
          h("h3", "", `${index + 1} ${step.step}`, windows.length > 0 && ": open windows, so far"),
          rest.length > 0 && facts(rest),
          rows.length > 0 && table("compact", Object.keys(windows[0]), rows),
        ];
  });
  const newest = state.newest + (state.bad_clock ? " (guessed)" : "");
  return [
    facts([
      ["Clock", state.clock],
      ["Last record", age(state.age)],
      ["Its time", state.age === null ? "–" : newest],
      ["Memory", format.size(state.memory)],
    ]),
    ...steps,
  ];
}

/**
 * Newest first.
 * @param {Entry[]} entries
 * @param {string} pipeline
 */
function eventList(entries, pipeline) {
  const items = entries.flatMap((entry, index) => {
    const skipped = entry.number - (index ? entries[index - 1].number : 0) - 1;
    return [
      skipped > 0 && h("li", "gap", `${format.count(skipped, "event")} left out`),
      h(
        "li",
        "",
        h(
          "div",
          "when",
          time(entry.at),
          entry.origin !== pipeline && h("span", "faint", `${entry.origin} ${entry.key}`),
        ),
        entryLines(entry),
      ),
    ];
  });
  return entries.length
    ? h("ol", "events", items.reverse())
    : empty("Nothing has happened to this key in this stretch.");
}

/**
 * @param {URLSearchParams} query
 * @returns {View}
 */
export function keyView(query) {
  const [pipeline, key] = [query.get("pipeline") || "", query.get("key") || ""];
  const [states, verdicts] = [h("div", "row"), h("div", "verdicts")];
  const [state, events] = [h("div"), h("div")];

  const chart = keyChart({ pipeline, key }, (why) => {
    const buttons = (/** @type {string} */ alert) => {
      const alarm = alarmsIn(why).find((each) => each.alert === alert);
      return (
        alarm && why.state && h("div", "row", alarmButtons(alarm, why.state.key, chart.reload))
      );
    };
    show(states, why.running ? stateBadges(why) : badge("as last saved"));
    show(verdicts, verdictList(why, buttons));
    show(state, why.state ? stateParts(why.state) : empty("The pipeline does not hold this key."));
    show(events, eventList(why.entries, pipeline));
  });

  return {
    title: key || pipeline,
    element: h(
      "div",
      "stack",
      h(
        "div",
        "title",
        h("a", { href: route("pipelines") }, "Pipelines"),
        h("a", { href: route("pipeline", { name: pipeline }) }, pipeline),
        h("h1", "", key || "(no key)"),
        states,
      ),
      chart.element,
      h("div", "split", card("Why", null, verdicts), card("State", null, state)),
      card("Events", null, events),
    ),
    refresh: chart.refresh,
    close: chart.close,
  };
}
