// What surrounds every view: the bar, the footer, and the note that contact is lost.

import { h, show } from "./dom.js";
import * as format from "./format.js";
import { badge, button, note, time } from "./parts.js";
import { operatorName, session } from "./session.js";
import { TABS, VIEWS } from "./views.js";

const bar = /** @type {HTMLElement} */ (document.getElementById("bar"));
const footer = /** @type {HTMLElement} */ (document.getElementById("foot"));

export function signInAddress() {
  return `signin.html${location.hash}`;
}

/** It is green only if the daemon answers, nothing is raised, and Weir has no problem itself. */
function health() {
  const link = (/** @type {string} */ href, /** @type {HTMLElement} */ content) =>
    h("a", { href, "data-id": href }, content);
  if (!session.live || !session.status) {
    return [badge("No contact", "bad")];
  }
  const { pipelines, problems, failover } = session.status;
  const raised = pipelines.reduce((sum, each) => sum + each.alerts_raised, 0);
  const grave = problems.filter((problem) => problem.severity !== "info");
  const tone = grave.every((problem) => problem.severity === "warning") ? "warn" : "bad";
  return [
    failover && badge(failover.role),
    raised > 0 && link("#/alarms", badge(`${format.count(raised, "alarm")} raised`, "bad solid")),
    grave.length > 0 && link("#/pipelines", badge(format.count(grave.length, "problem"), tone)),
    raised + grave.length === 0 && badge("Healthy", "good"),
  ];
}

/** @param {string} current the tab of the open view */
export function drawBar(current) {
  const tabs = Object.entries(TABS)
    .filter(([name]) => VIEWS[name] && (session.mayAct || !VIEWS[name].acts))
    .map(([name, text]) =>
      h("a", { href: `#/${name}`, "aria-current": current === name && "page" }, text),
    );
  show(
    bar,
    h(
      "a",
      { class: "brand", href: "#/" },
      h("img", { src: "icon.svg", alt: "" }),
      h("span", "", "Weir"),
    ),
    h("nav", "", tabs),
    h("div", { class: "health", role: "status" }, health()),
  );
}

/** Null while the daemon answers. */
export function contactNote() {
  if (session.live) {
    return null;
  }
  return note(
    "bad",
    h("strong", "", session.signedOut ? "This token is no longer accepted. " : "No contact. "),
    session.heardAt > 0 && [
      "What you see is from ",
      time(new Date(session.heardAt).toISOString()),
      ", and newer alarms are not shown. ",
    ],
    session.signedOut
      ? h("a", { href: signInAddress() }, "Sign in again")
      : h("p", "", session.trouble),
  );
}

// It is no link, because following it would replace this browser's own token.
function showWallLink() {
  const link = h("input", {
    type: "text",
    readonly: true,
    value: new URL(`./?token=${session.lookToken}`, location.href).href,
  });
  /** @type {HTMLDialogElement} */
  const dialog = h(
    "dialog",
    { onclose: () => dialog.remove(), "aria-label": "Wall display" },
    h(
      "form",
      "",
      h("h2", "", "Wall display"),
      h("p", "faint", "Whoever has this link can look at everything, and change nothing."),
      h("label", "", "Open it on the display", link),
      h(
        "div",
        "row",
        button("Close", () => dialog.close()),
      ),
    ),
  );
  document.body.append(dialog);
  dialog.showModal();
  link.select();
}

export function drawFooter() {
  show(
    footer,
    session.mayAct
      ? [
          operatorName() && h("span", "", `You are ${operatorName()}`),
          button("Link for a wall display", showWallLink, { class: "link plain" }),
        ]
      : h("span", "", "This display can only look"),
  );
}
