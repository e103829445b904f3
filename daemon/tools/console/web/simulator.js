// Running the draft on the journal or on a capture, and what came of it.

import { post } from "./api.js";
import { h, show } from "./dom.js";
import * as format from "./format.js";
import {
  STRETCHES,
  badge,
  button,
  card,
  choice,
  empty,
  failure,
  note,
  prose,
  table,
  time,
} from "./parts.js";
import { stepperCard } from "./stepper.js";

const LARGEST_CAPTURE = 6 * 1024 * 1024; // With its quoting, it must fit the server's limit.
const RUN_ON = {
  0: "Stop at its end",
  "1m": "Run on 1 minute",
  "1h": "Run on 1 hour",
  "24h": "Run on 1 day",
};

/** @param {Episode} episode */
function period(episode) {
  return [time(episode.raised), " – ", episode.cleared ? time(episode.cleared) : "still raised"];
}

/**
 * @param {HTMLElement} mark
 * @param {Episode} episode
 * @param {Episode} [before]
 */
function episodeRow(mark, episode, before) {
  return [
    mark,
    [h("strong", "", episode.alert), " ", h("span", "key", episode.key)],
    [
      h("div", "nowrap", period(episode)),
      before && h("div", "faint nowrap", "was ", period(before)),
    ],
  ];
}

/** @param {NonNullable<Simulation["comparison"]>} comparison */
function differences(comparison) {
  const rows = comparison.changes.map(({ change, before, after }) =>
    episodeRow(badge(change), /** @type {Episode} */ (after || before), after && before),
  );
  return [
    h(
      "h3",
      "",
      "Against the running configuration: ",
      `${comparison.new} new, ${comparison.gone} gone, ${comparison.moved} moved, `,
      `${comparison.same} the same`,
    ),
    rows.length > 0 && table("stacked compact short changes", ["Change", "Alert", "Raised"], rows),
  ];
}

/** @param {Simulation} result */
function outcome(result) {
  const rows = result.alerts.map((each) => episodeRow(badge(each.severity), each));
  return [
    h(
      "p",
      "outcome",
      `${format.count(result.messages, "message")} from `,
      time(result.from),
      " to ",
      time(result.until),
      ` raised ${format.count(result.raised, "alert")}`,
      `, and published ${format.count(result.published, "message")}.`,
    ),
    ...result.notes.map((text) => note("warn", prose(text))),
    ...(result.comparison ? differences(result.comparison) : []),
    rows.length > 0 &&
      h(
        "details",
        { open: !result.comparison },
        h(
          "summary",
          "",
          rows.length < result.raised ? `The first ${rows.length} alerts` : "All alerts",
        ),
        table("stacked compact short", ["Severity", "Alert", "Raised"], rows),
      ),
    h("details", "", h("summary", "", "Counts"), h("pre", "", result.summary.join("\n"))),
  ];
}

/**
 * @param {() => string} draft
 * @param {(entry: string) => void} addTest
 */
export function makeSimulator(draft, addTest) {
  const results = h(
    "div",
    "results",
    empty("Try the draft on what really happened, or on a capture from weir record."),
  );
  const stepping = h("div");
  const input = choice(
    "Input",
    { journal: "The journal", capture: "A capture" },
    "journal",
    showFields,
  );
  const back = choice("How far back", STRETCHES, "1h");
  const file = h("input", { type: "file", "aria-label": "Capture file" });
  const runOn = choice("After the last message", RUN_ON, "0");
  const topic = h("input", {
    type: "search",
    placeholder: "Only topics containing…",
    "aria-label": "Only topics containing",
  });
  const run = button("Simulate", simulate, { class: "primary" });

  function showFields() {
    back.hidden = input.value === "capture";
    file.hidden = runOn.hidden = !back.hidden;
  }

  async function readCapture() {
    const chosen = file.files && file.files[0];
    if (!chosen || chosen.size > LARGEST_CAPTURE) {
      throw new Error(
        chosen
          ? `A capture may have ${format.size(LARGEST_CAPTURE)}; use \`weir replay\` for this one.`
          : "Choose a file first.",
      );
    }
    return chosen.text();
  }

  async function simulate() {
    const yaml = draft();
    run.disabled = true;
    stepping.replaceChildren();
    results.replaceChildren(empty("Running…"));
    try {
      const source =
        input.value === "capture"
          ? { capture: await readCapture(), run_on: runOn.value }
          : { back: back.value };
      /** @type {Simulation} */
      const result = await post("simulate", Object.assign({ yaml, topic: topic.value }, source));
      show(results, outcome(result));
      if (result.steps.length > 0) {
        stepping.append(stepperCard(result, yaml, addTest));
      }
    } catch (error) {
      show(results, failure(error));
    }
    run.disabled = false;
  }

  showFields();
  return h(
    "div",
    "stack",
    card("Simulate", null, h("div", "controls", input, back, file, runOn, topic, run), results),
    stepping,
  );
}
