// The file that a draft yields, and the commands that put it to use.

import { changeList } from "./difference.js";
import { download, h } from "./dom.js";
import * as format from "./format.js";
import { button, note, prose } from "./parts.js";

const FOLDER = "/etc/weir/pipelines.d";

/** Files are read in the order of their names, and this one must follow those that it amends. */
function fileName() {
  const stamp = new Date().toISOString().replace(/[-:]|\..*/g, "");
  return `zz-console-${stamp.replace("T", "-")}.yaml`;
}

/**
 * @param {Verdict} verdict of a valid draft
 * @param {() => void} downloaded
 */
export function offerDropIn({ changes = [], tests = [], file = "" }, downloaded) {
  const name = fileName();
  const removed = changes.filter(({ kind }) => kind === "removed").length;
  const failing = tests.filter((test) => test.differences.length > 0).length;
  const step = (/** @type {string} */ text, /** @type {string} */ commands) =>
    h("li", "", h("p", "", prose(text)), h("pre", "commands", commands));
  const save = () => {
    download(name, "application/yaml", file);
    downloaded();
  };
  /** @type {HTMLDialogElement} */
  const dialog = h(
    "dialog",
    { class: "wide", "aria-label": "Use this draft", onclose: () => dialog.remove() },
    h(
      "div",
      "stack",
      h("h2", "", "Use this draft"),
      changeList(changes),
      removed > 0 &&
        note("warn", `The file removes ${format.count(removed, "part")} of what runs now.`),
      failing > 0 && note("warn", `The file holds ${format.count(failing, "failing test")}.`),
      h(
        "ol",
        "numbered",
        h(
          "li",
          "",
          h("p", "", "Download the file, and copy it to the gateway. It holds only the changes."),
          h("details", "", h("summary", "", name), h("pre", "", file)),
        ),
        step(
          "Put it in place, and see what it would do.",
          `sudo install -m 644 ${name} ${FOLDER}/\nweir reload --dry-run`,
        ),
        step("Load it. To go back, remove the file and do this again.", "weir reload"),
      ),
      h(
        "div",
        "row",
        button("Close", () => dialog.close()),
        button("Download", save, { class: "primary", autofocus: true }),
      ),
    ),
  );
  document.body.append(dialog);
  dialog.showModal();
}
