// Draws a description of the page onto the document, and touches only what differs, so that focus,
// selected text and scrolling survive an update. Text only ever becomes text nodes and attribute values.

const svgTags = new Set(["svg", "rect", "path"]);

/**
 * Describes an element, as in h("a.button", {href}, "Open"). A "key" that differs makes a new element.
 * @param {string} selector @param {Record<string, unknown> | null} [props] @param {...Child} children @returns {VNode}
 */
export function h(selector, props, ...children) {
  const [tag, ...classes] = selector.split(".");
  return { tag, props: { ...props, class: [...classes, props?.class].filter(Boolean).join(" ") || undefined }, children: flatten(children) };
}

/** What is left out keeps its place as empty text, so that its siblings keep their elements.
 * @param {Child} child @returns {(VNode | string)[]} */
function flatten(child) {
  if (Array.isArray(child)) return child.flatMap(flatten);
  if (child === false || child === null || child === undefined) return [""];
  return [typeof child === "object" ? child : String(child)];
}

// eslint-disable-next-line no-control-regex -- These are what it is for.
const unseen = /[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u061c\u200b\u200e\u200f\u202a-\u202e\u2066-\u2069\ufeff]|\r(?!\n)/g;

/** Shows the characters that are invisible, or that would reorder the text around them. @param {string} text */
function visible(text) {
  return text.replace(unseen, (c) => {
    const code = c.charCodeAt(0);
    return code < 0x20 ? String.fromCharCode(0x2400 + code) : `⟨U+${code.toString(16).toUpperCase().padStart(4, "0")}⟩`;
  });
}

/** @type {WeakMap<Node, VNode | string>} */
const drawn = new WeakMap();

/** @typedef {(event: Event) => unknown} Handler */

/** @param {Element} parent @param {Child} children @param {(handler: Handler) => Handler} wrap */
export function render(parent, children, wrap) {
  const wanted = flatten(children);
  wanted.forEach((next, i) => {
    let node = parent.childNodes[i];
    let before = node && drawn.get(node);
    if (before === next) return;
    if (before === undefined || !isSameKind(before, next)) {
      const made = create(next);
      if (node) node.replaceWith(made);
      else parent.append(made);
      [node, before] = [made, undefined];
    }
    drawn.set(node, next);
    if (typeof next === "string") {
      node.textContent = parent.tagName === "TEXTAREA" ? next : visible(next);
    } else {
      const element = /** @type {HTMLElement} */ (node);
      setProps(element, typeof before === "object" ? before.props : {}, next.props, wrap);
      render(element, next.children, wrap);
    }
  });
  while (parent.childNodes.length > wanted.length) parent.lastChild?.remove();
}

/** @param {VNode | string} a @param {VNode | string} b */
function isSameKind(a, b) {
  if (typeof a === "string" || typeof b === "string") return typeof a === typeof b;
  return a.tag === b.tag && a.props.key === b.props.key;
}

/** @param {VNode | string} next @returns {ChildNode} */
function create(next) {
  if (typeof next === "string") return document.createTextNode("");
  return svgTags.has(next.tag) ? document.createElementNS("http://www.w3.org/2000/svg", next.tag) : document.createElement(next.tag);
}

/** @param {HTMLElement} element @param {VNode["props"]} before @param {VNode["props"]} next @param {(handler: Handler) => Handler} wrap */
function setProps(element, before, next, wrap) {
  for (const name of Object.keys({ ...before, ...next })) {
    const value = next[name];
    if (value === before[name] || name === "key") continue;
    if (name.startsWith("on")) {
      Reflect.set(element, name, typeof value === "function" ? wrap(/** @type {Handler} */ (value)) : null);
    } else if (name === "checked") {
      Reflect.set(element, name, Boolean(value));
    } else if (name.startsWith("--")) {
      // The content security policy allows no style attribute.
      element.style.setProperty(name, String(value));
    } else if (value === undefined || value === false) {
      element.removeAttribute(name);
    } else {
      element.setAttribute(name, value === true ? "" : String(value));
    }
  }
}
