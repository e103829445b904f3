// A draft of the configuration, checked as it is typed. It lives in this tab, and nowhere else.

import { oneAtATime, post } from "./api.js";
import { makeCodeArea } from "./code.js";
import { h, show } from "./dom.js";
import * as format from "./format.js";
import { badge, button, card, failure, note, prose, toneOf } from "./parts.js";
import { makeSimulator } from "./simulator.js";

const DRAFT = "weir-draft";
const PAUSE_MS = 250;

/** @param {Verdict} verdict */
function verdictBadges(verdict) {
  const errors = verdict.diagnostics.filter((each) => each.level === "error").length;
  const tests = verdict.tests || [];
  const passed = tests.filter((test) => test.differences.length === 0).length;
  return [
    verdict.valid ? badge("Valid", "good") : badge(format.count(errors, "error"), "bad"),
    tests.length > 0 &&
      badge(
        `${passed} of ${format.count(tests.length, "test")} passing`,
        passed < tests.length ? "bad" : "good",
      ),
  ];
}

/** @param {string} text */
function download(text) {
  const href = URL.createObjectURL(new Blob([text], { type: "application/yaml" }));
  h("a", { href, download: "draft.yaml" }).click();
  URL.revokeObjectURL(href);
}

/** @returns {View} */
export function editorView() {
  const [badges, findings] = [
    h("div", "row"),
    h("div", { class: "findings", "aria-live": "polite" }),
  ];
  let pause = 0;
  const code = makeCodeArea(() => {
    clearTimeout(pause);
    pause = setTimeout(check, PAUSE_MS);
    sessionStorage.setItem(DRAFT, code.text());
  });

  /** @param {Diagnostic} each */
  function diagnosticNote(each) {
    return note(
      toneOf(each.level),
      each.line > 0 &&
        button(`Line ${each.line}`, () => code.goTo(each.line, each.column), { class: "link" }),
      prose(each.message),
      each.help && h("p", "", prose(each.help)),
    );
  }

  const check = oneAtATime(async (isStale) => {
    try {
      /** @type {Verdict} */
      const verdict = await post("check", { yaml: code.text() });
      if (isStale()) {
        return;
      }
      const failed = (verdict.tests || []).filter((test) => test.differences.length > 0);
      code.mark(verdict.diagnostics);
      show(badges, verdictBadges(verdict));
      show(
        findings,
        verdict.diagnostics.map(diagnosticNote),
        failed.map((test) =>
          note(
            "bad",
            `The test “${test.name}” fails.`,
            test.differences.map((text) => h("p", "", prose(text))),
          ),
        ),
      );
    } catch (error) {
      show(badges);
      show(findings, failure(error));
    }
  });

  function loadRunning() {
    post("draft", {}).then(
      ({ yaml }) => code.replace(yaml),
      (error) => show(findings, failure(error)),
    );
  }

  /** @param {string} entry */
  function addTest(entry) {
    const lines = code.text().trimEnd().split("\n");
    if (!lines.some((line) => /^tests:\s*$/.test(line))) {
      lines.push("", "tests:");
    }
    const at = lines.findIndex((line) => /^tests:\s*$/.test(line)) + 1;
    lines.splice(at, 0, entry.trimEnd());
    code.replace(`${lines.join("\n")}\n`);
    code.goTo(at + 1, 1);
  }

  const kept = sessionStorage.getItem(DRAFT);
  if (kept) {
    code.replace(kept);
  } else {
    loadRunning();
  }
  const reset = () =>
    confirm("Replace this draft with the running configuration?") && loadRunning();
  return {
    title: "Editor",
    element: h(
      "div",
      "split even",
      card(
        "Draft",
        [badges, button("Reset", reset), button("Download", () => download(code.text()))],
        code.element,
        findings,
        h(
          "footer",
          "faint",
          h(
            "span",
            "",
            prose("Nothing here changes the daemon. Edit its own file, and run `weir reload`."),
          ),
        ),
      ),
      makeSimulator(code.text, addTest),
    ),
  };
}
