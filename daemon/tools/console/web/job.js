// Asking for something slow, and showing meanwhile that what stands there is no longer the answer.

import { oneAtATime, post } from "./api.js";
import { h, show } from "./dom.js";
import { failure } from "./parts.js";

/**
 * Gives a function that asks anew, and the element that holds `content`. Only the answer to the
 * latest question is drawn, and none once the element has left the page.
 * @param {string} name of the route
 * @param {HTMLElement} content
 * @param {() => object} question
 * @param {(answer: any) => void} draw
 */
export function slowPart(name, content, question, draw) {
  const [trouble, bar] = [h("div"), h("progress", { "aria-label": "Working" })];
  const element = h("div", "slow", bar, trouble, content);
  const ask = oneAtATime(async (isStale) => {
    element.setAttribute("aria-busy", "true");
    const answer = await post(name, question()).catch((error) => error);
    if (isStale() || !element.isConnected) {
      return;
    }
    element.removeAttribute("aria-busy");
    content.hidden = answer instanceof Error;
    show(trouble, content.hidden && failure(answer));
    if (!content.hidden) {
      draw(answer);
    }
  });
  return { element, ask };
}
