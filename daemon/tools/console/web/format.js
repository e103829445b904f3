// Values as people read them, in the browser's own locale and zone.

const NUMBER = new Intl.NumberFormat(undefined, { maximumSignificantDigits: 6 });
const READING = new Intl.NumberFormat(undefined, { maximumSignificantDigits: 4 });
const TIME = /** @type {const} */ ({
  hour: "2-digit",
  minute: "2-digit",
  second: "2-digit",
  hourCycle: "h23",
});
const TODAY = new Intl.DateTimeFormat(undefined, TIME);
const OTHER_DAY = new Intl.DateTimeFormat(
  undefined,
  Object.assign(/** @type {const} */ ({ month: "short", day: "numeric" }), TIME),
);

/**
 * A measurement, short enough for a list.
 * @param {number} value
 */
export function reading(value) {
  return Math.abs(value) >= 1000 ? number(Math.round(value)) : READING.format(value);
}

/** @param {number} value */
export function number(value) {
  return Number.isInteger(value) ? value.toLocaleString() : NUMBER.format(value);
}

/**
 * @param {number} amount
 * @param {string} noun
 */
export function count(amount, noun) {
  return `${number(amount)} ${noun}${amount === 1 ? "" : "s"}`;
}

/** @param {number} perSecond */
export function rate(perSecond) {
  const digits = perSecond >= 100 ? 0 : perSecond >= 1 ? 1 : 2;
  return `${number(Number(perSecond.toFixed(digits)))}/s`;
}

/** @param {number} bytes */
export function size(bytes) {
  const power = Math.min(3, Math.floor(Math.log2(Math.max(1, bytes)) / 10));
  return `${(bytes / 1024 ** power).toFixed(power ? 1 : 0)} ${["B", "KiB", "MiB", "GiB"][power]}`;
}

/** @param {number} seconds */
export function span(seconds) {
  const units = /** @type {const} */ ([
    [86400, "d"],
    [3600, "h"],
    [60, "m"],
    [1, "s"],
  ]);
  const parts = units.map(([length, name], index) => {
    const amount = Math.floor((index ? seconds % units[index - 1][0] : seconds) / length);
    return amount > 0 ? amount + name : "";
  });
  const first = parts.findIndex(Boolean);
  return first < 0
    ? "0s"
    : parts
        .slice(first, first + 2)
        .join(" ")
        .trim();
}

/** @param {string | number} moment */
export function time(moment) {
  const date = new Date(moment);
  return (date.toDateString() === new Date().toDateString() ? TODAY : OTHER_DAY).format(date);
}

/** @param {string} text which then begins with a capital */
export function sentence(text) {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

/** @param {unknown} value */
export function plain(value) {
  return typeof value === "string" ? value : JSON.stringify(value);
}

/**
 * As the commands take it.
 * @param {Key} key
 */
export function label(key) {
  return Object.values(key).map(plain).join("/");
}
