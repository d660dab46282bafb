// Builds and updates elements. A string only ever becomes a text node or an attribute's value.

/** @typedef {Record<string, string | number | boolean | null | (() => void)>} Attributes */

const DIRECTION_MARKS = /[\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069]/g;

/**
 * Direction marks are spelt out, since they can make a URL or a key read as another.
 * @param {Child} child
 * @returns {Node[]}
 */
function nodesOf(child) {
  if (!child) return [];
  if (Array.isArray(child)) return child.flatMap(nodesOf);
  if (typeof child !== "string") return [child];
  const text = child.replace(
    DIRECTION_MARKS, (mark) => `\\u${mark.charCodeAt(0).toString(16).padStart(4, "0")}`);
  return [document.createTextNode(text)];
}

/**
 * @template {HTMLElement | SVGElement} E
 * @param {E} element
 * @param {Attributes} attributes
 * @param {Child} children
 */
function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.onclick = value;
    else if (value === true) element.setAttribute(name, "");
    else if (value !== false && value !== null) element.setAttribute(name, String(value));
  }
  element.append(...nodesOf(children));
  return element;
}

/**
 * The only handler that `attributes` can hold is `onclick`.
 * @template {keyof HTMLElementTagNameMap} T
 * @param {T} tag
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
export function h(tag, attributes = {}, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

/**
 * @param {keyof SVGElementTagNameMap} tag
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
export function svg(tag, attributes = {}, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/** @param {string} id */
export function byId(id) {
  const element = document.getElementById(id);
  if (!element) throw new Error(`the page has no #${id}`);
  return element;
}

/** @param {Node} node */
function identityOf(node) {
  return node instanceof Element ? `${node.nodeName} ${node.getAttribute("data-key")}` : "text";
}

/** @param {Node} node @param {Node} model */
function conform(node, model) {
  if (!(node instanceof HTMLElement || node instanceof SVGElement)) {
    if (node.textContent !== model.textContent) node.textContent = model.textContent;
    return;
  }
  const element = /** @type {HTMLElement} */ (model);
  for (const name of node.getAttributeNames()) {
    if (!element.hasAttribute(name)) node.removeAttribute(name);
  }
  for (const { name, value } of element.attributes) {
    if (node.getAttribute(name) !== value) node.setAttribute(name, value);
  }
  node.onclick = element.onclick;
  conformChildren(node, [...element.childNodes]);
}

/** @param {Element} parent @param {Node[]} models */
function conformChildren(parent, models) {
  const spare = [...parent.childNodes];
  const nodes = models.map((model) => {
    const identity = identityOf(model);
    const index = spare.findIndex((node) => identityOf(node) === identity);
    if (index < 0) return model;
    const [node] = spare.splice(index, 1);
    conform(node, model);
    return node;
  });
  for (const node of spare) node.remove();
  nodes.forEach((node, index) => {
    const present = parent.childNodes[index] ?? null;
    if (present !== node) parent.insertBefore(node, present);
  });
}

/**
 * Makes `parent` hold `children`, changing only what differs, so that focus, selection and
 * scrolling survive a refresh. An element is reused only for one with the same `data-key`.
 * @param {Element} parent
 * @param {Child[]} children
 */
export function update(parent, ...children) {
  const focused = document.activeElement;
  conformChildren(parent, nodesOf(children));
  if (focused instanceof HTMLElement && focused !== document.activeElement) {
    focused.focus({ preventScroll: true });
  }
}
