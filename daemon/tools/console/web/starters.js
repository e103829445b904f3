// Common alarms as YAML, and the first guesses at their settings.

import * as format from "./format.js";

/**
 * @typedef {{field: string, value: string, wait: string, silence: string}} Settings
 * @typedef {object} Starter
 * @property {string} title
 * @property {string} suffix ends the pipeline's name
 * @property {string} [value] the label of that setting; without one it needs no field either
 * @property {string} [wait] the label of that setting
 * @property {boolean} [numeric]
 * @property {(field: HeardField) => string} guess at `value`
 * @property {(settings: Settings, who: string) => string[]} steps
 */

/**
 * Nothing in it is read from the environment.
 * @param {string} text
 */
function inQuotes(text) {
  return JSON.stringify(text.replace(/\$\{/g, "$$$${"));
}

/** @param {string} text */
function scalar(text) {
  const isPlain = /^\w([\w ./<>=(){}'-]*[\w)}'])?$/.test(text) && !/^null$/i.test(text);
  return isPlain ? text : inQuotes(text);
}

/** @param {number} value */
function tidy(value) {
  return String(Number(value.toPrecision(10)));
}

/**
 * A round number that is about a tenth of the range that was heard.
 * @param {{least?: number, greatest?: number}} field
 */
function margin({ least = 0, greatest = 0 }) {
  return 10 ** Math.round(Math.log10(Math.abs(greatest - least || greatest || 10) / 10));
}

/** @param {Record<string, string>} keys */
function alertStep(keys) {
  return ["- alert:", ...Object.entries(keys).map(([key, text]) => `    ${key}: ${text}`)];
}

/**
 * @param {1 | -1} side above or below
 * @returns {Starter}
 */
function beyondLimit(side) {
  const [beyond, within] = side > 0 ? [">", "<"] : ["<", ">"];
  return {
    title: side > 0 ? "A reading is too high" : "A reading is too low",
    suffix: side > 0 ? "high" : "low",
    value: side > 0 ? "Above" : "Below",
    wait: "For at least",
    numeric: true,
    guess(field) {
      const edge = side > 0 ? field.greatest : field.least;
      const step = margin(field);
      return edge === undefined ? "" : tidy(side * (Math.ceil((side * edge) / step) + 1) * step);
    },
    steps({ field, value, wait, silence }, who) {
      const limit = Number(value) || 0;
      return alertStep({
        when: scalar(`${field} ${beyond} ${value}`),
        for: scalar(wait),
        clear: scalar(`${field} ${within} ${tidy(limit - side * margin({ greatest: limit }))}`),
        missing: `${scalar(silence)} # Silence is an alarm too.`,
        message: scalar(`${who}: ${field.replace(/[{}]/g, "$&$&")} is {${field}}`),
      });
    },
  };
}

/** @type {Record<string, Starter>} */
export const STARTERS = {
  high: beyondLimit(1),
  low: beyondLimit(-1),
  silent: {
    title: "A device falls silent",
    suffix: "silent",
    guess: () => "",
    steps: ({ silence }, who) =>
      alertStep({ missing: scalar(silence), message: scalar(`${who} has stopped reporting`) }),
  },
  stays: {
    title: "A state lasts too long, as an open door",
    suffix: "stays",
    value: "Equals",
    wait: "For at least",
    guess: ({ examples, greatest }) => examples[0] || String(greatest === undefined || greatest),
    steps({ field, value, wait }, who) {
      const isText = !/^(true|false|-?\d+(\.\d+)?)$/.test(value);
      const literal = isText ? `'${value.replace(/'/g, "''")}'` : value;
      return alertStep({
        when: scalar(`${field} = ${literal}`),
        for: scalar(wait),
        message: scalar(`${who}: ${field.replace(/[{}]/g, "$&$&")} is still {${field}}`),
      });
    },
  },
  swings: {
    title: "A reading changes fast",
    suffix: "swings",
    value: "By more than",
    wait: "Within",
    numeric: true,
    guess: (field) => (field.least === undefined ? "" : tidy(5 * margin(field))),
    steps: ({ field, value, wait }, who) => [
      "- aggregate:",
      `    window: ${scalar(wait)}`,
      "    fields:",
      `      swing: ${scalar(`max(${field}) - min(${field})`)}`,
      ...alertStep({
        when: `swing > ${value}`,
        message: scalar(`${who} moved by {swing:.1f} within ${wait}`),
      }),
    ],
  },
};

/**
 * Three of the longest pauses that were heard, and at least five minutes.
 * @param {HeardGroup} group
 */
export function guessSilence({ pause }) {
  const minutes = pause > 0 ? Math.max(5, Math.ceil(pause / 100) * 5) : 30;
  return format.span(minutes * 60).replace(" ", "");
}

/**
 * @param {string} stem
 * @param {string[]} taken
 */
function freeName(stem, taken) {
  let name = stem;
  for (let number = 2; taken.includes(name); number += 1) {
    name = `${stem}_${number}`;
  }
  return name;
}

/**
 * The sections to add to a draft.
 * @param {Starter} starter
 * @param {HeardGroup} group
 * @param {Settings} settings
 * @param {string[]} taken the names that the draft has
 */
export function starterYaml(starter, group, settings, taken) {
  const source = group.pattern === undefined ? group.name : freeName(group.name, taken);
  const subject = (starter.value ? settings.field : source).replace(/\W+/g, "_").toLowerCase();
  const name = freeName(`${subject}_${starter.suffix}`.replace(/^_+/, ""), [...taken, source]);
  const holes = group.key.map((field) => (/^\w+$/.test(field) ? `{${field}}` : `{\`${field}\`}`));
  const { pattern, exclude = [], format: payloads = "auto", broker } = group;
  const sourceLines = [
    "sources:",
    `  ${scalar(source)}:`,
    `    topic: ${scalar(pattern || "")}`,
    exclude.length > 0 && `    exclude: [${exclude.map(inQuotes).join(", ")}]`,
    payloads !== "auto" && `    format: ${payloads}`,
    broker && `    broker: ${scalar(broker)}`,
  ];
  const lines = [
    ...(pattern === undefined ? [] : sourceLines),
    "pipelines:",
    `  ${scalar(name)}:`,
    `    from: ${scalar(source)}`,
    "    steps:",
    ...starter.steps(settings, holes.join("/") || name).map((line) => `      ${line}`),
    `    to: ${scalar(["alerts", ...holes, name].join("/"))}`,
  ];
  return `${lines.filter(Boolean).join("\n")}\n`;
}

/** What the editor opens on while nothing runs. */
export const EXAMPLE = `# An example. Edit it, or choose "Add an alarm".
sources:
  freezers:
    # Each room and device is watched by itself.
    topic: site/{room}/{device}/telemetry

pipelines:
  too_warm:
    from: freezers
    steps:
      - alert:
          when: temp > -15
          for: 5m
          clear: temp < -17
          missing: 30m # Silence is an alarm too.
          message: "{device} is at {temp} °C"
    to: alerts/{room}/{device}/too_warm

tests:
  - name: five warm minutes raise the alarm
    input:
      - {topic: site/kitchen/f1/telemetry, payload: {temp: -9}}
    until: 6m
    expect:
      - {at: 5m, topic: alerts/kitchen/f1/too_warm, payload: {state: raised}}
`;
