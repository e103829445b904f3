// The frame: the bar, the routes, and refreshing for as long as the page can be seen.

import { address } from "./address.js";
import { oneAtATime, takeToken } from "./api.js";
import { h, show } from "./dom.js";
import * as format from "./format.js";
import { badge, failure } from "./parts.js";
import { canAct, refreshSession, session } from "./session.js";
import { TABS, VIEWS } from "./views.js";

const REFRESH_MS = 2000;

const bar = /** @type {HTMLElement} */ (document.getElementById("bar"));
const main = /** @type {HTMLElement} */ (document.getElementById("view"));
const trouble = h("div");

/** @type {View | undefined} */
let view;
let section = "";

/** @param {Status | null} known */
function health(known) {
  if (!known) {
    return badge("No contact", "bad");
  }
  const problems = known.problems.filter((problem) => problem.severity !== "info");
  const tone = problems.every((problem) => problem.severity === "warning") ? "warn" : "bad";
  const role = known.failover ? ` · ${known.failover.role}` : "";
  return problems.length
    ? badge(format.count(problems.length, "problem"), tone)
    : badge(`Healthy${role}`, "good");
}

function drawBar() {
  const status = session.live ? session.status : null;
  const raised = status ? status.pipelines.reduce((sum, each) => sum + each.alerts_raised, 0) : 0;
  const tab = (/** @type {string} */ name, /** @type {string} */ text) =>
    h(
      "a",
      { href: `#/${name}`, "aria-current": section === name && "page" },
      text,
      name === "alarms" && raised > 0 && h("span", "count", format.number(raised)),
    );
  show(
    bar,
    h(
      "a",
      { class: "brand", href: "#" },
      h("img", { src: "icon.svg", alt: "" }),
      h("span", "", "Weir"),
    ),
    h(
      "nav",
      "",
      Object.entries(TABS).map(([name, text]) => tab(name, text)),
    ),
    h("a", { class: "health", href: "#/pipelines" }, health(status)),
  );
}

const refreshBar = oneAtATime(async () => {
  await refreshSession();
  document.body.classList.toggle("can-act", canAct());
  drawBar();
});

/** @param {View} shown */
async function keepFresh(shown) {
  while (view === shown) {
    if (!document.hidden) {
      refreshBar();
      const error = shown.refresh && (await shown.refresh().catch(failure));
      if (view === shown) {
        show(trouble, error || null);
        shown.element.classList.toggle("stale", Boolean(error));
      }
    }
    await new Promise((resume) => setTimeout(resume, REFRESH_MS));
  }
}

function navigate() {
  const { name, parts, query } = address();
  if (view && view.close) {
    view.close();
  }
  const { make, tab } = VIEWS[Object.keys(VIEWS).includes(name) ? name : ""];
  view = make(query, parts);
  section = tab;
  document.title = `${view.title} · Weir`;
  show(trouble);
  main.replaceChildren(trouble, view.element);
  scrollTo(0, 0);
  drawBar();
  keepFresh(view);
}

takeToken();
addEventListener("hashchange", navigate);
refreshBar().then(navigate);
