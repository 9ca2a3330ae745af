// Small pieces that several screens have.
import { h } from "../dom.js";
import { toast } from "../page.js";
import { absolute, relative } from "../words.js";

/** @type {Record<string, string | undefined>} */
const tones = {
  open: "bad", failed: "bad", firing: "bad", replaying: "busy", running: "busy", planning: "busy", planned: "busy",
  replayed: "good", done: "good", paused: "warn", skipped: "warn",
};

/** @param {string} state */
export function badge(state) {
  return h("span.badge", { class: tones[state] }, state);
}

/** @param {string} time @param {(time: string) => string} words */
export function when(time, words = relative) {
  return h("time", { datetime: time, title: absolute(time) }, words(time));
}

/** @param {string} title @param {Child} text @param {...Child} more */
export function empty(title, text, ...more) {
  return h("div.empty", null, h("h2", null, title), h("p", null, text), more);
}

/** @param {string} title @param {Child} tools @param {...Child} body */
export function card(title, tools, ...body) {
  return h("section.card", { "aria-label": title }, h("header", null, h("h2", null, title), h("div.tools", null, tools)), body);
}

/** @param {Child} above @param {Child} title @param {...Child} actions */
export function heading(above, title, ...actions) {
  return h("header.heading", null, h("div", null, above && h("p.crumbs", null, above), h("h1", null, title)), h("div.tools", null, actions));
}

/** @param {string} label @param {Child} value @param {Child} note @param {{href?: string, class?: string | false}} props */
export function tile(label, value, note, props = {}) {
  return h(props.href ? "a.tile" : "div.tile", props, h("span.label", null, label), h("strong", null, value), h("span.note", null, note));
}

/** Leaves out those with no value. @param {[string, Child][]} pairs */
export function facts(pairs) {
  return h("dl.facts", null, pairs.map(([name, value]) => (value || value === 0) && [h("dt", null, name), h("dd", null, value)]));
}

/** @param {string} label @param {VNode} input @param {Child} [hint] */
export function field(label, input, hint) {
  return h("label.field", null, h("span", null, label), input, hint && h("small", null, hint));
}

/** @param {string} name @param {Record<string, unknown>} props */
export function input(name, props = {}) {
  return h("input", { name, autocomplete: "off", autocapitalize: "off", spellcheck: "false", ...props });
}

/** @param {string} name @param {Child} label @param {Record<string, unknown>} props */
export function checkbox(name, label, props = {}) {
  return h("label.check", null, h("input", { type: "checkbox", name, ...props }), h("span", null, label));
}

/** @param {FormData} form @param {string} name */
export function typed(form, name) {
  return String(form.get(name) ?? "");
}

/** @param {string} label @param {() => string} text */
export function copyButton(label, text) {
  const onclick = async () => {
    if (!navigator.clipboard) throw new Error("The browser allows copying only over HTTPS or on localhost.");
    await navigator.clipboard.writeText(text());
    toast("Copied.");
  };
  return h("button.small", { type: "button", onclick }, label);
}

/** @param {string[]} parts */
export function dotted(...parts) {
  return parts.filter(Boolean).join(" · ");
}
