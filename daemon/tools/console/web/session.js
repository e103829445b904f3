// What every view may need to know: whether the daemon answers, and what this person may do.

import { get, patience } from "./api.js";

const OPERATOR = "weir-operator";
// A job may wait this many seconds for its turn.
const QUEUE_SECONDS = 15;

export const session = {
  /** False with the token that can only look. */
  mayAct: false,
  /** Whether the daemon has just answered. */
  live: false,
  /** @type {Status | null} The last one heard, which is old unless `live`. */
  status: null,
};

export async function refreshSession() {
  try {
    const granted = await get("session");
    session.mayAct = granted.may_act;
    patience.post = granted.time_limit + QUEUE_SECONDS;
    session.status = await get("status");
    session.live = true;
  } catch (error) {
    session.live = false;
  }
}

export function canAct() {
  return session.mayAct && session.live;
}

/** Empty until it has been asked for. */
export function operatorName() {
  return localStorage.getItem(OPERATOR) || "";
}

/** @param {string} name */
export function setOperatorName(name) {
  localStorage.setItem(OPERATOR, name);
}
