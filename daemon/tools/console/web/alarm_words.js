// How an alarm stands, and why, in the same words on every page.

import { route } from "./address.js";
import * as format from "./format.js";
import { badge } from "./parts.js";

/** @type {Record<string, string>} */
const REASONS = {
  no_data: "no data",
  reloaded: "the configuration was reloaded",
  expired: "its time was up",
  forgotten: "its key was forgotten",
};

/** @param {string | undefined} reason of a notice */
export function reasonText(reason) {
  return reason ? REASONS[reason] || reason.replace(/_/g, " ") : "";
}

/**
 * @param {string} alert
 * @param {string} label
 */
export function alarmRoute(alert, label) {
  return route("alarm", {}, [alert, label]);
}

/** @param {Alarm} alarm */
export function stateWord(alarm) {
  if (alarm.state === "raised") {
    return alarm.severity || "";
  }
  return alarm.blind && alarm.state !== "pending" ? "blind" : alarm.state;
}

/** @param {Alarm} alarm */
export function stateBadge(alarm) {
  return badge(stateWord(alarm));
}

/**
 * An alarm's message tells of its last reading, which says nothing of a device that fell silent.
 * @param {Alarm} alarm
 */
export function alarmText(alarm) {
  if (alarm.state === "raised" && alarm.reason === "no_data") {
    return alarm.message ? `No data. Last: ${alarm.message}` : "No data";
  }
  const blindness = alarm.blind && `Cannot be judged: ${alarm.blind.replace(/`/g, "")}`;
  const message = !blindness || alarm.state === "raised" ? alarm.message : "";
  return [message, blindness].filter(Boolean).join(". ");
}

/** @param {{by?: string, why?: string}} action */
export function signed({ by, why }) {
  return [by && `by ${by}`, why].filter(Boolean).join(": ");
}

/**
 * What people and other alerts have done about it.
 * @param {Alarm} alarm
 */
export function remarks({ acknowledged, shelved, inhibited, schedule }) {
  return [
    acknowledged && `Acknowledged ${signed(acknowledged)}`,
    shelved && `Shelved until ${format.time(shelved.until || "")} ${signed(shelved)}`,
    (inhibited || schedule) && `Held back by ${schedule || "another alert"}`,
  ].flatMap((text) => text || []);
}

/**
 * The moment that matters most to it, and the word for that.
 * @param {Alarm} alarm
 * @returns {[string, string | undefined]}
 */
export function momentOf(alarm) {
  /** @type {Record<string, [string, string | undefined]>} */
  const moments = {
    raised: ["since", alarm.since],
    pending: ["due", alarm.raises_at],
    cleared: ["cleared", alarm.time],
  };
  return moments[alarm.state] || ["", undefined];
}
