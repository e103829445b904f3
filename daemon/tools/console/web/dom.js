// Building the page. Text only ever becomes text nodes; nothing here reads markup.

/** @typedef {Node | string | false | null | undefined} Child */
/** @typedef {(event: any) => unknown} Handler */
/** @typedef {Record<string, string | number | boolean | undefined | Handler>} Attributes */

const HANDLERS = /** @type {const} */ (["onclick", "onchange"]);

/**
 * @template {Element} E
 * @param {E} element
 * @param {Attributes} attributes
 * @param {(Child | Child[])[]} children
 */
function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") {
      Object.assign(element, { [name]: value });
    } else if (value !== false && value !== undefined) {
      element.setAttribute(name, value === true ? "" : String(value));
    }
  }
  for (const child of children.flat()) {
    if (child) {
      element.append(child);
    }
  }
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes | string} attributes or just the class
 * @param {...(Child | Child[])} children
 */
export function h(tag, attributes = "", ...children) {
  const all = typeof attributes === "string" ? { class: attributes || undefined } : attributes;
  return fill(document.createElement(tag), all, children);
}

/**
 * @param {string} tag
 * @param {Attributes} attributes
 */
export function svg(tag, attributes) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, []);
}

/**
 * @param {Element} present
 * @param {Element} wanted
 */
function morph(present, wanted) {
  for (const name of present.getAttributeNames()) {
    if (!wanted.hasAttribute(name) && name !== "open") {
      present.removeAttribute(name);
    }
  }
  for (const { name, value } of Array.from(wanted.attributes)) {
    if (present.getAttribute(name) !== value) {
      present.setAttribute(name, value);
    }
  }
  for (const name of HANDLERS) {
    Object.assign(present, { [name]: /** @type {HTMLElement} */ (wanted)[name] });
  }
  show(present, Array.from(wanted.childNodes));
}

/**
 * Makes these the children of `parent`. It changes only what differs, so that focus, a selection
 * and an open `details` outlast a refresh.
 * @param {Element} parent
 * @param {...(Child | Child[])} children
 */
export function show(parent, ...children) {
  const wanted = Array.from(h("div", "", ...children).childNodes);
  wanted.forEach((node, index) => {
    const present = parent.childNodes[index];
    if (!present) {
      parent.append(node);
    } else if (present.nodeName !== node.nodeName) {
      present.replaceWith(node);
    } else if (present instanceof Element && node instanceof Element) {
      morph(present, node);
    } else if (present.nodeValue !== node.nodeValue) {
      present.nodeValue = node.nodeValue;
    }
  });
  while (parent.childNodes.length > wanted.length) {
    parent.childNodes[wanted.length].remove();
  }
}
