// One key: its chart, why its alerts stand as they do, its state, and the events behind them.

import { alarmButtons } from "./actions.js";
import { oneAtATime, post } from "./api.js";
import { makeChart } from "./chart.js";
import { h, show } from "./dom.js";
import * as format from "./format.js";
import {
  STRETCHES,
  badge,
  card,
  choice,
  empty,
  entryLines,
  failure,
  note,
  prose,
  route,
  table,
  time,
} from "./parts.js";

// Each answer runs the journal again. This keeps that to a tenth of one processor.
const REST_PER_WORK = 9;
const WINDOWS_SHOWN = 5;

/** @param {Why} why */
function alarmsIn(why) {
  return why.state ? why.state.steps.flatMap((step) => step.state.alerts || []) : [];
}

/**
 * An alert that was raised before the journal begins has no notice in it.
 * @param {Why} why
 * @returns {Episode[]}
 */
function periodsOf(why) {
  const raised = alarmsIn(why).filter((alarm) => alarm.state === "raised");
  const isRaised = (/** @type {Episode} */ period) =>
    raised.some((alarm) => alarm.alert === period.alert);
  const unseen = raised
    .filter(
      (alarm) => !why.periods.some((period) => period.alert === alarm.alert && !period.cleared),
    )
    .map((alarm) => ({
      pipeline: "",
      key: "",
      message: "",
      alert: alarm.alert,
      severity: alarm.severity || "",
      raised: alarm.since || "",
      cleared: null,
    }));
  return why.periods.filter((period) => period.cleared || isRaised(period)).concat(unseen);
}

/** @param {unknown} value */
function valueText(value) {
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
  return [
    facts([
      ["Clock", state.clock],
      ["Newest record", state.newest + (state.bad_clock ? " (guessed)" : "")],
      ["Silent for", format.span(state.silent_for)],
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
  const [states, verdicts, state, events, trouble] = [
    h("div", "row"),
    h("div", "verdicts"),
    h("div"),
    h("div"),
    h("div"),
  ];
  const horizon = h("footer", "faint", "Reading the journal…");
  const chart = makeChart();
  const stretch = choice("How far back", STRETCHES, query.get("back") || "1h", () => {
    chart.unzoom();
    load();
  });
  let restUntil = 0;
  let closed = false;

  /** @param {Why} why */
  function verdictList(why) {
    const items = why.alerts.map((each) => {
      const alarm = alarmsIn(why).find((other) => other.alert === each.alert);
      return h(
        "div",
        "verdict",
        h("p", "summary", prose(each.summary)),
        h(
          "ul",
          "",
          each.reasons.map((reason) => h("li", "", prose(reason))),
        ),
        alarm && why.state && h("div", "row", alarmButtons(alarm, why.state.key, load)),
      );
    });
    return [
      ...why.notes.map((text) => note("warn", prose(text))),
      ...items,
      !items.length && empty("This pipeline has no alerts."),
    ];
  }

  const load = oneAtATime(async (isStale) => {
    const began = performance.now();
    try {
      /** @type {Why} */
      const why = await post("why", { pipeline, key, back: stretch.value });
      if (closed || isStale()) {
        return;
      }
      show(trouble);
      show(
        states,
        why.alerts.map((each) => badge(each.state)),
      );
      show(verdicts, verdictList(why));
      show(
        state,
        why.state ? stateParts(why.state) : empty("The pipeline does not hold this key."),
      );
      show(events, eventList(why.entries, pipeline));
      show(horizon, h("span", "", prose(why.horizon.join(" "))));
      chart.draw(why.series, periodsOf(why), Date.parse(why.until || ""));
    } catch (error) {
      show(trouble, failure(error));
    } finally {
      restUntil = performance.now() + REST_PER_WORK * (performance.now() - began);
    }
  });

  return {
    title: key || pipeline,
    element: h(
      "div",
      "stack",
      h(
        "div",
        "title",
        h("a", { href: "#" }, "Pipelines"),
        h("a", { href: route("pipeline", { name: pipeline }) }, pipeline),
        h("h1", "", key || "(no key)"),
        states,
      ),
      trouble,
      card("Readings and results", stretch, chart.element, horizon),
      h("div", "split", card("Why", null, verdicts), card("State", null, state)),
      card("Events", null, events),
    ),
    refresh: async () => (performance.now() < restUntil ? undefined : load()),
    close() {
      closed = true;
      chart.close();
    },
  };
}
