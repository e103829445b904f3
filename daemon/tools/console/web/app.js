// The frame: showing the view that the address names, and refreshing it while it can be seen.

import { address } from "./address.js";
import { oneAtATime } from "./api.js";
import { contactNote, drawBar, drawFooter, signInAddress } from "./bar.js";
import { h, show } from "./dom.js";
import { advanceAges, empty, failure } from "./parts.js";
import { canAct, expireSession, refreshSession, session } from "./session.js";
import { takeToken } from "./token.js";
import { VIEWS } from "./views.js";

const REFRESH_MS = 2000;
const TICK_MS = 1000;

const main = /** @type {HTMLElement} */ (document.getElementById("view"));
const trouble = h("div", "trouble");

/** @typedef {{view: View, tab: string, offline?: boolean, error?: unknown}} OpenView */

/** @type {OpenView | undefined} */
let open;

function drawFrame() {
  document.body.classList.toggle("can-act", canAct());
  drawBar(open ? open.tab : "");
  drawFooter();
  const error = open && open.error;
  show(trouble, contactNote() || (error ? failure(error) : null));
  if (open) {
    open.view.element.classList.toggle("stale", !open.offline && (!session.live || Boolean(error)));
  }
}

const askSession = oneAtATime(async () => {
  await refreshSession();
  drawFrame();
});

/** @param {OpenView} shown */
async function keepFresh(shown) {
  while (open === shown && shown.view.refresh) {
    if (!document.hidden) {
      shown.error = await shown.view.refresh().then(
        () => undefined,
        (error) => error,
      );
      drawFrame();
    }
    await new Promise((resume) => {
      const wake = () => {
        document.removeEventListener("visibilitychange", wake);
        resume(undefined);
      };
      document.addEventListener("visibilitychange", wake);
      setTimeout(wake, REFRESH_MS);
    });
  }
}

/**
 * @param {string} title
 * @param {string} text
 * @returns {View}
 */
function refusalView(title, text) {
  return { title, element: h("section", "card", empty(text)) };
}

/** @returns {OpenView} */
function viewAtAddress() {
  const { name, parts, query } = address();
  if (!Object.keys(VIEWS).includes(name)) {
    return { view: refusalView("No such page", "There is no such page."), tab: name };
  }
  const { make, tab, acts, offline } = VIEWS[name];
  return acts && !session.mayAct
    ? { view: refusalView("Look only", "This token can only look."), tab }
    : { view: make(query, parts), tab, offline };
}

function navigate() {
  if (open && open.view.close) {
    open.view.close();
  }
  document.querySelectorAll("dialog").forEach((dialog) => dialog.close());
  open = viewAtAddress();
  document.title = `${open.view.title} · Weir`;
  main.replaceChildren(trouble, open.view.element);
  scrollTo(0, 0);
  drawFrame();
  keepFresh(open);
}

async function start() {
  takeToken();
  await askSession();
  if (session.signedOut) {
    location.replace(signInAddress());
    return;
  }
  addEventListener("hashchange", navigate);
  navigate();
  const poll = () => document.hidden || askSession();
  const tick = () => {
    if (!document.hidden) {
      expireSession();
      advanceAges();
      drawFrame();
    }
  };
  setInterval(poll, REFRESH_MS);
  setInterval(tick, TICK_MS);
  document.addEventListener("visibilitychange", () => {
    tick();
    poll();
  });
}

start();
