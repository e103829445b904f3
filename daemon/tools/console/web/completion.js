// What can be typed at a place in a draft, and what the key there means. Both come from the schema.

import { namesUnder, placeAfter } from "./yaml_place.js";

/** @typedef {{word: string, text: string, help: string}} Suggestion */

/**
 * The sections whose names a key takes.
 * @type {Record<string, string[]>}
 */
const NAMED_IN = {
  from: ["sources", "pipelines"],
  with: ["sources", "pipelines"],
  lookup: ["tables"],
  table: ["tables"],
  watch: ["tables"],
  contact: ["contacts"],
  during: ["schedules"],
  except: ["schedules"],
  unless: ["schedules", "pipelines"],
  alerts: ["pipelines"],
};
const READS_FIELDS = ["when", "clear", "where", "by", "time", "message", "set", "select", "fields"];

/**
 * @param {Schema} root
 * @param {Callable} callable
 */
export function makeAdviser(root, { functions, aggregates }) {
  const definitions = root.definitions || {};
  const sections = [...Object.keys(definitions.amend.properties || {}), "tests"];

  /**
   * Each form that a value may take. A list counts as its items.
   * @param {Schema | boolean | undefined} schema
   * @returns {Schema[]}
   */
  function formsOf(schema) {
    if (typeof schema !== "object") {
      return [];
    }
    const named = schema.$ref && definitions[schema.$ref.replace("#/definitions/", "")];
    const inner = [named || undefined, schema.items, ...(schema.anyOf || schema.allOf || [])];
    return [schema, ...inner.flatMap(formsOf)];
  }

  /** @param {string[]} path */
  function formsAt(path) {
    return path.reduce(
      (forms, key) =>
        forms.flatMap((form) =>
          formsOf(form.properties ? form.properties[key] : form.additionalProperties),
        ),
      [root],
    );
  }

  /**
   * @param {string[]} path
   * @returns {Suggestion[]}
   */
  function keysAt(path) {
    return formsAt(path)
      .flatMap((form) => Object.entries(form.properties || {}))
      .filter(([word]) => path.length > 0 || sections.includes(word))
      .map(([word, { description }]) => ({ word, text: `${word}: `, help: description || "" }));
  }

  /**
   * @param {string[]} path with the key
   * @param {string[]} lines
   * @param {HeardField[]} fields
   * @returns {Suggestion[]}
   */
  function valuesAt(path, lines, fields) {
    const key = path[path.length - 1];
    const choices = formsAt(path).flatMap((form) => (form.enum || []).map(String));
    const named = key === "to" && path[0] === "notify" ? ["contacts"] : NAMED_IN[key];
    const readsFields = path.slice(-2).some((each) => READS_FIELDS.includes(each));
    return [
      ...choices.map((word) => [word, ""]),
      ...(Array.isArray(named) ? named : []).flatMap((section) =>
        namesUnder(lines, section).map((word) => [word, `One of \`${section}\``]),
      ),
      ...(readsFields ? fields : []).map((field) => [field.name, describeField(field)]),
    ].map(([word, help]) => ({ word, text: word, help }));
  }

  /**
   * @param {string[]} path with the key
   * @returns {Suggestion[]}
   */
  function callsAt(path) {
    const last = path.slice(-2);
    if (last.includes("message") || !last.some((each) => READS_FIELDS.includes(each))) {
      return [];
    }
    const offer = (/** @type {string[]} */ names, /** @type {string} */ help) =>
      names.map((word) => ({ word, text: `${word}(`, help }));
    return [
      ...offer(path.includes("aggregate") ? aggregates : [], "An aggregate"),
      ...offer(functions, "A function"),
    ];
  }

  return {
    /**
     * Each would replace the last `start.length` characters before the cursor.
     * @param {string[]} lines
     * @param {{line: number, ch: number}} cursor
     * @param {HeardField[]} fields
     */
    suggest(lines, { line, ch }, fields) {
      const typed = lines[line].slice(0, ch);
      const start = (/[\w.]*$/.exec(typed) || [""])[0];
      const place = placeAfter(lines.slice(0, line), typed);
      const isKeyDone = /^\w*:/.test(lines[line].slice(ch));
      let all = /** @type {Suggestion[]} */ ([]);
      if (place && place.key) {
        const path = [...place.path, place.key];
        const values = valuesAt(path, lines, fields);
        // After a whole name, Enter must break the line and not make a call of it.
        const isWhole = start === "null" || values.some(({ word }) => word === start);
        all = isWhole ? values : values.concat(callsAt(path));
      } else if (place && !isKeyDone) {
        all = keysAt(place.path);
      }
      const fitting = all.filter(({ word, text }) => word.startsWith(start) && text !== start);
      return { start, list: [...new Map(fitting.map((each) => [each.text, each])).values()] };
    },

    /**
     * Of the key at the cursor, or else of the nearest one around it.
     * @param {string[]} lines
     * @param {{line: number, ch: number}} cursor
     */
    explain(lines, { line, ch }) {
      const rest = (/^[ -]*\w*:/.exec(lines[line].slice(ch)) || [""])[0];
      const typed = `${lines[line].slice(0, ch)}${rest}${rest && " "}`.replace(/:$/, ": ");
      const place = placeAfter(lines.slice(0, line), typed);
      const path = place ? [...place.path, place.key].filter(Boolean) : [];
      for (; path.length > 0; path.pop()) {
        const form = formsAt(path).find((each) => each.description);
        if (form) {
          const usual = form.default === undefined ? "" : `. By default \`${form.default}\``;
          return `\`${path[path.length - 1]}\` ${form.description}${usual}.`;
        }
      }
      return "";
    },
  };
}

/** @param {HeardField} field */
export function describeField({ least, greatest, examples, kinds }) {
  if (least !== undefined) {
    return least === greatest ? `Heard as ${least}` : `Heard from ${least} to ${greatest}`;
  }
  const values = examples.length > 0 ? examples.slice(0, 3).join(", ") : kinds.join(" or ");
  return values && `Heard as ${values}`;
}
