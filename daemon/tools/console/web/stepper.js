// Going through a simulation one record at a time, and making a test of the way so far.

import { h, show } from "./dom.js";
import * as format from "./format.js";
import { button, card, empty, entryLines, failure, note, time } from "./parts.js";

const ENTRIES_SHOWN = 30;

/** @param {Step} step */
function hasNotice(step) {
  return step.entries.some((entry) =>
    entry.lines.some(({ kind }) => kind === "raised" || kind === "cleared"),
  );
}

/** @param {Step} step */
function stepParts(step) {
  const message = (
    /** @type {string} */ word,
    /** @type {{topic?: string, payload?: string}} */ { topic, payload },
  ) =>
    h(
      "div",
      "message",
      h("div", "", h("span", "faint", word), " ", h("code", "", topic)),
      h("pre", "", payload),
    );
  const hidden = step.entries.length - ENTRIES_SHOWN;
  return [
    step.topic
      ? message("Received on", step)
      : h("div", "message faint", "No message: the clock has moved on."),
    ...step.entries
      .slice(0, ENTRIES_SHOWN)
      .map((entry) =>
        h(
          "div",
          "entry",
          h("div", "", h("strong", "", entry.origin), " ", h("span", "key", entry.key)),
          entryLines(entry),
        ),
      ),
    hidden > 0 && empty(`And ${format.count(hidden, "more event")}.`),
    step.entries.length === 0 && empty("No pipeline takes it."),
    ...step.outputs.slice(0, ENTRIES_SHOWN).map((output) => message("Published on", output)),
  ];
}

/**
 * @param {Simulation} result
 * @param {(route: string, request: object) => Promise<void>} extendDraft
 */
export function stepperCard({ steps, more_steps }, extendDraft) {
  const [moves, position, body, trouble] = [
    h("div", "row"),
    h("span", "position"),
    h("div", "stepped"),
    h("div"),
  ];
  /** @type {HTMLInputElement} */
  const slider = h("input", {
    type: "range",
    min: 0,
    max: steps.length - 1,
    value: 0,
    "aria-label": "Step",
    oninput: () => go(slider.valueAsNumber),
  });
  const name = h("input", {
    type: "text",
    placeholder: "What the test shows",
    "aria-label": "Name of the test",
  });
  const add = button("Add a test up to here", makeTest);

  /** @param {number} index */
  function go(index) {
    const notice = steps.findIndex((step, other) => other > index && hasNotice(step));
    slider.valueAsNumber = index;
    show(
      moves,
      button("Back", () => go(index - 1), { disabled: index === 0 }),
      button("Next", () => go(index + 1), { disabled: index === steps.length - 1 }),
      button("Next notice", () => go(notice), { disabled: notice < 0 }),
    );
    show(
      position,
      `${format.number(index + 1)} of ${format.number(steps.length)} · `,
      time(steps[index].at),
    );
    show(body, stepParts(steps[index]));
  }

  async function makeTest() {
    const taken = steps.slice(0, slider.valueAsNumber + 1);
    const capture = taken.map((step) => step.capture || "").join("");
    add.disabled = true;
    try {
      await extendDraft("test", {
        capture,
        until: taken[taken.length - 1].at,
        name: name.value || "from a simulation",
      });
      show(trouble);
    } catch (error) {
      show(trouble, failure(error));
    }
    add.disabled = false;
  }

  go(0);
  return card(
    "Step through",
    moves,
    h("div", "controls", slider, position),
    more_steps &&
      note(
        "info",
        "These are only the first steps. For others, choose fewer topics or a shorter stretch.",
      ),
    body,
    trouble,
    h("footer", "", name, add),
  );
}
