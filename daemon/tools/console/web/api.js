// Asking the console's server.

import { sentence } from "./format.js";
import { storedToken } from "./token.js";

/** How long an answer is waited for, in seconds. The server says how long a job may take. */
export const patience = { get: 10, post: 45 };

/**
 * A member that is a whole number too long for a double is kept as text, so that a key such as
 * 12345678901234567 keeps its digits.
 * @param {string} json
 */
function parse(json) {
  const exact = (/** @type {string} */ all, /** @type {string | undefined} */ digits) =>
    digits && !Number.isSafeInteger(Number(digits)) ? `:"${digits}"` : all;
  const textOrLong = /"[^"\\]*(?:\\.[^"\\]*)*"|:(-?\d{16,})(?=[,}])/g;
  return JSON.parse(/:-?\d{16}/.test(json) ? json.replace(textOrLong, exact) : json);
}

/** The server's refusal. `status` is 0 if there was no answer. */
export class Refusal extends Error {
  /**
   * @param {number} status
   * @param {string} reason
   */
  constructor(status, reason) {
    super(sentence(reason));
    this.status = status;
  }
}

/**
 * @param {string} path
 * @param {RequestInit} options
 * @param {number} seconds
 * @returns {Promise<any>}
 */
async function request(path, options, seconds) {
  const headers = {
    Authorization: `Bearer ${storedToken()}`,
    "Content-Type": "application/json",
  };
  const stop = new AbortController();
  const timer = setTimeout(() => stop.abort(), seconds * 1000);
  let response, text;
  try {
    response = await fetch(`api/${path}`, Object.assign({ headers, signal: stop.signal }, options));
    text = await response.text();
  } catch (error) {
    throw new Refusal(0, "The console does not answer.");
  } finally {
    clearTimeout(timer);
  }
  if (!response.ok) {
    throw new Refusal(response.status, text.trim() || response.statusText);
  }
  return parse(text);
}

/**
 * @param {string} name
 * @param {Record<string, string>} query
 */
export function get(name, query = {}) {
  return request(`${name}?${new URLSearchParams(query)}`, {}, patience.get);
}

/**
 * @param {string} name
 * @param {object} body
 */
export function post(name, body) {
  return request(name, { method: "POST", body: JSON.stringify(body) }, patience.post);
}

/**
 * Wraps `work` so that only one call is under way. Calls meanwhile lead to one more, and `work` can
 * ask whether they have made its answer stale.
 * @param {(isStale: () => boolean) => Promise<void>} work
 */
export function oneAtATime(work) {
  let running = false;
  let again = false;
  return async () => {
    again = true;
    if (running) {
      return;
    }
    running = true;
    try {
      while (again) {
        again = false;
        await work(() => again);
      }
    } finally {
      running = false;
    }
  };
}
