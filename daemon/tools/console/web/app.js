// The frame: the bar, the routes, and refreshing for as long as the page can be seen.

import { alertsView } from "./alerts.js";
import { get, oneAtATime, takeToken } from "./api.js";
import { h, show } from "./dom.js";
import { editorView } from "./editor.js";
import * as format from "./format.js";
import { keyView } from "./key.js";
import { overviewView } from "./overview.js";
import { badge, failure } from "./parts.js";
import { pipelineView } from "./pipeline.js";

const REFRESH_MS = 2000;

/** @type {Record<string, (query: URLSearchParams) => View>} */
const VIEWS = { pipeline: pipelineView, key: keyView, alerts: alertsView, editor: editorView };

const bar = /** @type {HTMLElement} */ (document.getElementById("bar"));
const main = /** @type {HTMLElement} */ (document.getElementById("view"));
const trouble = h("div");

/** @type {View | undefined} */
let view;
let section = "";
/** @type {Status | null | undefined} null if the daemon does not answer */
let status;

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
  const raised = status ? status.pipelines.reduce((sum, each) => sum + each.alerts_raised, 0) : 0;
  const tab = (/** @type {string} */ name, /** @type {string} */ text) =>
    h(
      "a",
      { href: `#${name}`, "aria-current": section === name && "page" },
      text,
      name === "alerts" && raised > 0 && h("span", "count", format.number(raised)),
    );
  show(
    bar,
    h(
      "a",
      { class: "brand", href: "#" },
      h("img", { src: "icon.svg", alt: "" }),
      h("span", "", "Weir"),
    ),
    h("nav", "", tab("", "Pipelines"), tab("alerts", "Alerts"), tab("editor", "Editor")),
    h("a", { class: "health", href: "#" }, status !== undefined && health(status)),
  );
}

const refreshBar = oneAtATime(async () => {
  status = await get("status").catch(() => null);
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
  const [name, query] = location.hash.slice(1).split("?");
  if (view && view.close) {
    view.close();
  }
  view = (Object.keys(VIEWS).includes(name) ? VIEWS[name] : overviewView)(
    new URLSearchParams(query),
  );
  section = name === "alerts" || name === "editor" ? name : "";
  document.title = `${view.title} · Weir`;
  show(trouble);
  main.replaceChildren(trouble, view.element);
  scrollTo(0, 0);
  drawBar();
  keepFresh(view);
}

takeToken();
addEventListener("hashchange", navigate);
navigate();
