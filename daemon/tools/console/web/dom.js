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
 * @param {...(Child | Child[])} children
 */
export function svg(tag, attributes, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/**
 * Has the browser save a text as a file.
 * @param {string} name
 * @param {string} type
 * @param {string} text
 */
export function download(name, type, text) {
  const href = URL.createObjectURL(new Blob([text], { type }));
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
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

/** @param {Node} node */
function identity(node) {
  return `${node.nodeName} ${node instanceof Element ? node.getAttribute("data-id") : ""}`;
}

/**
 * Makes these the children of `parent`. It changes only what differs, so that focus, a selection
 * and an open `details` outlast a refresh. An element with a `data-id` is only ever reused for the
 * same id, and so is everything in it: give one to whatever a person can act on.
 * @param {Element} parent
 * @param {...(Child | Child[])} children
 */
export function show(parent, ...children) {
  /** @type {Map<string, ChildNode[]>} */
  const spare = new Map();
  for (const node of Array.from(parent.childNodes).reverse()) {
    const alike = spare.get(identity(node)) || [];
    alike.push(node);
    spare.set(identity(node), alike);
  }
  const nodes = Array.from(h("div", "", ...children).childNodes).map((node) => {
    const present = (spare.get(identity(node)) || []).pop();
    if (present instanceof Element && node instanceof Element) {
      morph(present, node);
    } else if (present && present.nodeValue !== node.nodeValue) {
      present.nodeValue = node.nodeValue;
    }
    return present || node;
  });
  spare.forEach((unused) => unused.forEach((node) => node.remove()));
  // Moving a node takes the focus from it, so the others move around the one that has it.
  let next = parent.firstChild;
  for (const node of nodes) {
    if (node === next || node.contains(document.activeElement)) {
      next = node.nextSibling;
    } else {
      parent.insertBefore(node, next);
    }
  }
}
