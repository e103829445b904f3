// What every view may need to know: whether the daemon answers, and what this person may do.

import { Refusal, get, patience } from "./api.js";

const OPERATOR = "weir-operator";
// A job may wait this long for its turn.
const QUEUE_SECONDS = 15;
// The status is asked for every 2 s. It is no longer live once it is this old, whatever the cause.
const LIVE_FOR_MS = 7000;

export const session = {
  /** False with the token that can only look. */
  mayAct: false,
  lookToken: "",
  signedOut: false,
  /** Whether the daemon has just answered. If not, `trouble` says why. */
  live: false,
  trouble: "",
  heardAt: 0,
  /** @type {Status | null} The last one heard, which is old unless `live`. */
  status: null,
};

export async function refreshSession() {
  try {
    // A console that was restarted may have other settings.
    if (!session.live) {
      const granted = await get("session");
      session.mayAct = granted.may_act;
      session.lookToken = granted.look_token || "";
      session.signedOut = false;
      patience.post = granted.time_limit + QUEUE_SECONDS;
    }
    session.status = await get("status");
    session.heardAt = Date.now();
    session.live = true;
  } catch (error) {
    session.live = false;
    session.signedOut = error instanceof Refusal && error.status === 401;
    session.trouble = error instanceof Error ? error.message : "";
  }
}

/** Notices that no answer has come, without waiting for a request to fail. */
export function expireSession() {
  if (session.live && Date.now() - session.heardAt > LIVE_FOR_MS) {
    session.live = false;
    session.trouble = "Waiting for an answer.";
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
