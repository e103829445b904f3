// A draft of the configuration, checked as it is typed. Nothing here changes the daemon.

import { Refusal, get, oneAtATime, post } from "./api.js";
import { loadLibraries, makeCodeArea } from "./code.js";
import { makeAdviser } from "./completion.js";
import { carriedOver, changeList, lineDifference } from "./difference.js";
import { h, show } from "./dom.js";
import { storeDraft, storedDraft } from "./draft_store.js";
import { offerDropIn } from "./drop_in.js";
import * as format from "./format.js";
import { badge, button, card, empty, failure, note, prose, toneOf } from "./parts.js";
import { makeSimulator } from "./simulator.js";
import { offerStarters } from "./starter_form.js";
import { EXAMPLE } from "./starters.js";
import { namesUnder } from "./yaml_place.js";

const PAUSE_MS = 250;
const KEYS_HELP = "`Ctrl-Space` lists what can be typed. `Esc` leaves the text.";

/** @param {Verdict} verdict */
function verdictBadges({ valid, diagnostics, tests = [] }) {
  const errors = diagnostics.filter((each) => each.level === "error").length;
  const passed = tests.filter((test) => test.differences.length === 0).length;
  return [
    valid ? badge("Valid", "good") : badge(format.count(errors, "error"), "bad"),
    tests.length > 0 &&
      badge(
        `${passed} of ${format.count(tests.length, "test")} passing`,
        passed < tests.length ? "bad" : "good",
      ),
  ];
}

/**
 * @param {Verdict} verdict
 * @param {(line: number, column: number) => void} goTo
 */
function verdictNotes({ diagnostics, tests = [] }, goTo) {
  const diagnosticNote = (/** @type {Diagnostic} */ { level, line, column, message, help }) =>
    note(
      toneOf(level),
      line > 0 && button(`Line ${line}`, () => goTo(line, column), { class: "link" }),
      prose(message),
      help && h("p", "", prose(help)),
    );
  const failed = tests.filter((test) => test.differences.length > 0);
  return [
    ...diagnostics.map(diagnosticNote),
    ...failed.map(({ name, differences }) =>
      note(
        "bad",
        `The test “${name}” fails.`,
        differences.map((text) => h("p", "", prose(text))),
      ),
    ),
  ];
}

/** @param {Verdict} verdict */
function standing({ changes, running }) {
  if (!changes) {
    return "Mend the errors to see what the draft changes.";
  }
  const against = running ? "the running configuration" : "a daemon that runs nothing yet";
  return changes.length > 0
    ? `${format.count(changes.length, "change")} to ${against}.`
    : "It does the same as the running configuration.";
}

/**
 * @param {HTMLElement} parent
 * @param {string} running the running configuration as a draft
 * @param {ReturnType<typeof makeAdviser>} adviser
 */
function makeEditor(parent, running, adviser) {
  const beginning = (/** @type {string} */ base) => base || EXAMPLE;
  const draft = storedDraft() || { text: beginning(running), base: running, downloaded: "" };
  /** @type {Verdict | null} Of the text as it stands. */
  let verdict = null;
  /** @type {HeardGroup[]} */
  let heard = [];
  let [pause, showsChanges, isWorthRepeating] = [0, false, false];

  const [badges, tools, outdated] = [h("div", "row"), h("div", "draft-tools"), h("div")];
  const [area, changes] = [h("div", "code"), h("div", "code")];
  const [help, summary] = [h("p", "key-help", prose(KEYS_HELP)), h("span", "faint")];
  const findings = h("div", { class: "findings", "aria-live": "polite" });
  const use = button("Use this draft…", offerFile, { class: "primary" });
  const simulator = makeSimulator(() => code.text(), extend);
  const footer = h("footer", "", summary, use);
  const left = card("Draft", badges, tools, outdated, area, changes, help, findings, footer);
  parent.replaceChildren(h("div", "split even editor", left, simulator.element));

  const code = makeCodeArea(area, draft.text, {
    changed() {
      verdict = null;
      clearTimeout(pause);
      pause = setTimeout(check, PAUSE_MS);
      keep({ text: code.text() });
    },
    moved: (lines, cursor) => show(help, prose(adviser.explain(lines, cursor) || KEYS_HELP)),
    suggest(lines, cursor) {
      const fields = heard.flatMap((group) => group.fields);
      return adviser.suggest(lines, cursor, fields);
    },
  });

  /** @param {Partial<import("./draft_store.js").Draft>} news */
  function keep(news) {
    Object.assign(draft, news);
    storeDraft(draft.text === beginning(draft.base) ? null : draft);
    draw();
  }

  /** @param {string} text that is based on what runs now */
  function restartFrom(text) {
    draft.base = running;
    code.replace(text);
    keep({});
  }

  /**
   * Has the server add something to the draft.
   * @param {string} route
   * @param {object} request
   */
  async function extend(route, request) {
    const before = code.text();
    const { yaml } = await post(route, Object.assign({ yaml: before }, request));
    if (code.text() !== before) {
      throw new Error("The draft changed meanwhile; try again.");
    }
    turnTo(false);
    code.replace(yaml);
  }

  async function listen() {
    heard = (await post("heard", {})).groups;
  }

  async function addAlarm() {
    await listen().catch((error) => show(findings, failure(error)));
    const isExample = draft.text === EXAMPLE;
    const taken = ["sources", "pipelines", "tables"].flatMap((section) =>
      namesUnder(code.lines(), section),
    );
    if (!document.querySelector("dialog")) {
      offerStarters(heard, isExample ? [] : taken, (addition) =>
        extend("add", isExample ? { addition, yaml: "" } : { addition }),
      );
    }
  }

  function offerFile() {
    if (verdict) {
      const { text } = draft;
      offerDropIn(verdict, () => keep({ downloaded: text }));
    }
  }

  /** @param {boolean} toChanges */
  function turnTo(toChanges) {
    showsChanges = toChanges;
    draw();
    code.redraw();
  }

  // Used as it is, such a draft would undo what somebody else has done.
  function outdatedNote() {
    const carried = carriedOver(draft.base, draft.text, running);
    return note(
      "warn",
      "The running configuration has changed since this draft began.",
      h(
        "div",
        "row",
        carried !== false && button("Carry my edits over", () => restartFrom(carried)),
        button("Start again", () => restartFrom(beginning(running))),
        button("Keep my draft as it is", () => restartFrom(draft.text)),
      ),
    );
  }

  function draw() {
    const { undo, redo } = code.history();
    const tab = (/** @type {string} */ text, /** @type {boolean} */ isChanges) =>
      button(text, () => turnTo(isChanges), { "aria-pressed": String(showsChanges === isChanges) });
    show(
      tools,
      h("div", "segments", tab("Edit", false), tab("Changes", true)),
      button("Add an alarm", addAlarm),
      h(
        "div",
        "row",
        button("Undo", code.undo, { disabled: undo === 0 }),
        button("Redo", code.redo, { disabled: redo === 0 }),
        button("Reset", () => restartFrom(beginning(running)), {
          disabled: draft.text === beginning(running),
          title: "Go back to the running configuration. This can be undone.",
        }),
      ),
    );
    area.hidden = help.hidden = showsChanges;
    changes.hidden = !showsChanges;
    if (showsChanges) {
      const listed = verdict && changeList(verdict.changes || []);
      show(changes, listed, lineDifference(running, draft.text));
    }
    show(outdated, draft.base !== running && outdatedNote());
    use.disabled = !verdict || !verdict.file || draft.base !== running;
    simulator.review(running);
  }

  /**
   * After a reload, a draft that holds no work of its own becomes what runs now.
   * @param {Verdict} found
   */
  function follow({ changes: remaining, tests = [] }) {
    const isInUse = remaining && remaining.length === 0;
    if (draft.text === beginning(draft.base)) {
      restartFrom(beginning(running));
    } else if (isInUse) {
      const hasOwnTests = tests.length > 0 && draft.text !== draft.downloaded;
      restartFrom(hasOwnTests ? draft.text : beginning(running));
    }
  }

  const check = oneAtATime(async (isStale) => {
    const yaml = code.text();
    isWorthRepeating = false;
    try {
      /** @type {Verdict} */
      const found = await post("check", { yaml });
      if (isStale() || yaml !== code.text()) {
        return;
      }
      running = found.running;
      if (draft.base !== running) {
        follow(found);
      }
      if (yaml === code.text()) {
        verdict = found;
        code.mark(found.diagnostics);
        show(badges, verdictBadges(found));
        show(
          findings,
          verdictNotes(found, (line, column) => {
            turnTo(false);
            code.goTo(line, column);
          }),
        );
        show(summary, standing(found));
      }
    } catch (error) {
      verdict = null;
      isWorthRepeating = error instanceof Refusal && [0, 503].includes(error.status);
      show(badges);
      show(summary);
      show(findings, failure(error));
    }
    draw();
  });

  keep({});
  listen().catch(() => {}); // Completion does without, and "Add an alarm" says why.
  return { check, redraw: code.redraw, awaitsCheck: () => isWorthRepeating };
}

// One editor serves every visit to the view, so that undo and the results outlast a look elsewhere.
const element = h("div", "", empty("Loading…"));
/** @type {ReturnType<typeof makeEditor> | undefined} */
let editor;
let lastPlan = "";

async function refresh() {
  // The editor also works while the daemon is stopped.
  const plan = JSON.stringify(await get("plan").catch(() => null));
  if (!editor) {
    const [first, schema] = await Promise.all([
      post("draft", {}),
      post("schema", {}),
      loadLibraries(),
    ]);
    editor = editor || makeEditor(element, first.yaml, makeAdviser(schema, first));
  }
  if (plan !== lastPlan || editor.awaitsCheck()) {
    lastPlan = plan;
    editor.check();
  }
}

/** @returns {View} */
export function editorView() {
  requestAnimationFrame(() => editor && editor.redraw());
  return { title: "Editor", element, refresh };
}
