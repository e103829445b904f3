// Asks for the token, and then goes on to the page that was wanted.

import { noteWantedPage, storedToken } from "./token.js";

const form = /** @type {HTMLFormElement} */ (document.querySelector("form"));
const field = /** @type {HTMLInputElement} */ (document.querySelector("input"));
const refusal = /** @type {HTMLElement} */ (document.querySelector(".note"));

/** @param {string} token */
async function enter(token) {
  const link = `./?${new URLSearchParams({ token })}`;
  const accepted = (await fetch(link, { method: "HEAD" })).ok;
  if (accepted) {
    location.replace(link + location.hash);
  }
  return accepted;
}

form.onsubmit = async (/** @type {Event} */ event) => {
  event.preventDefault();
  const pasted = field.value.trim();
  const inLink = /token=([\w-]+)/.exec(pasted);
  refusal.hidden = await enter(inLink ? inLink[1] : pasted).catch(() => false);
};

noteWantedPage();
if (location.search) {
  refusal.hidden = false;
  history.replaceState(null, "", location.pathname + location.hash);
} else if (storedToken()) {
  enter(storedToken());
}
