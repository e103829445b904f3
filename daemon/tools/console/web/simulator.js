// Running the draft on the journal or on a capture.

import { post } from "./api.js";
import { h, show } from "./dom.js";
import * as format from "./format.js";
import { outcome } from "./outcome.js";
import { STRETCHES, button, card, choice, empty, failure, note, prose } from "./parts.js";
import { stepperCard } from "./stepper.js";

const LARGEST_CAPTURE = 6 * 1024 * 1024; // With its quoting, it must fit the server's limit.
const RUN_ON = {
  0: "Stop at its end",
  "1m": "Run on 1 minute",
  "1h": "Run on 1 hour",
  "24h": "Run on 1 day",
};

/**
 * @param {() => string} draft
 * @param {(route: string, request: object) => Promise<void>} extendDraft
 */
export function makeSimulator(draft, extendDraft) {
  const results = h(
    "div",
    "results",
    h("p", "empty", prose("Try the draft on what really happened, or on a `weir record` capture.")),
  );
  const [stepping, warning] = [h("div"), h("div")];
  /** The running configuration, and the texts that the results on show came from. */
  let running = "";
  /** @type {{yaml: string, running: string} | null} */
  let tried = null;
  const input = choice(
    "Input",
    { journal: "The journal", capture: "A capture" },
    "journal",
    showFields,
  );
  const back = choice("How far back", STRETCHES, "1h");
  const file = h("input", { type: "file", "aria-label": "Capture file" });
  const runOn = choice("After the last message", RUN_ON, "1h");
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

  function markIfOutdated() {
    const isEdited = tried !== null && tried.yaml !== draft();
    const isOutdated = isEdited || (tried !== null && tried.running !== running);
    const what = isEdited ? "The draft" : "The running configuration";
    show(warning, isOutdated && note("warn", `${what} has changed since this run.`));
    element.classList.toggle("outdated", isOutdated);
  }

  async function simulate() {
    const [yaml, against] = [draft(), running];
    run.disabled = true;
    tried = null;
    markIfOutdated();
    stepping.replaceChildren();
    results.replaceChildren(empty("Running…"));
    try {
      const source =
        input.value === "capture"
          ? { capture: await readCapture(), run_on: runOn.value }
          : { back: back.value };
      /** @type {Simulation} */
      const result = await post("simulate", Object.assign({ yaml, topic: topic.value }, source));
      results.replaceChildren(outcome(result));
      tried = { yaml, running: against };
      if (result.steps.length > 0) {
        stepping.append(stepperCard(result, extendDraft));
      }
    } catch (error) {
      results.replaceChildren(failure(error));
    }
    run.disabled = false;
    markIfOutdated();
  }

  showFields();
  const controls = h("div", "controls", input, back, file, runOn, topic, run);
  const element = h("div", "stack", card("Simulate", null, controls, warning, results), stepping);
  return {
    element,
    /**
     * To be called when the draft or the running configuration may have changed.
     * @param {string} present the running one
     */
    review(present) {
      running = present;
      markIfOutdated();
    },
  };
}
