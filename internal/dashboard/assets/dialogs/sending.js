// The fields that a replay has, of one letter or of many.
import { Verbatim } from "../api.js";
import { h } from "../dom.js";
import { checkbox, field, input, typed } from "../parts/widgets.js";

export function reasonField() {
  return field("Reason", input("reason", { maxlength: 2000, autofocus: true }), "Kept in the history and the audit log.");
}

export function patchField() {
  return field("Patch the value", h("textarea", { name: "patch", rows: 3, spellcheck: "false", placeholder: '{"status": "paid"}' }),
    "A merge patch, or a JSON Patch. Other bytes stay as they are, and the original is kept.");
}

export function recordFields() {
  return [
    h("div.pair", null, field("New key", input("key")), field("Headers to remove", input("removeHeaders", { placeholder: "name, name" }))),
    checkbox("removeKey", "Send no key"),
    field("Headers to set", h("textarea", { name: "setHeaders", rows: 2, spellcheck: "false", placeholder: "name=value" }), "One on each line."),
  ];
}

export function destinationFields() {
  return [
    h("div.pair", null, field("To the topic", input("topic", { placeholder: "its origin, or its route" })), field("On the endpoint", input("endpoint", { placeholder: "its own" }))),
    checkbox("force", "Force: also what was replayed before, and to a compacted topic"),
  ];
}

/** @param {string} text */
export function headersOf(text) {
  return text.split(/\r?\n/).filter((line) => line.trim()).map((line) => {
    const at = line.indexOf("=");
    if (at < 1) throw new Error(`A header is name=value, and this is not: ${line}`);
    return { name: line.slice(0, at).trim(), value: { text: line.slice(at + 1) } };
  });
}

/** @param {FormData} form */
export function sendingOf(form) {
  const [topic, endpoint, patch] = ["topic", "endpoint", "patch"].map((name) => typed(form, name).trim() || undefined);
  return {
    reason: typed(form, "reason"),
    to: (topic || endpoint) && { topic, endpoint },
    force: form.has("force"),
    patch: patch && new Verbatim(patch, "The patch"),
    key: typed(form, "key"),
    removeKey: form.has("removeKey"),
    setHeaders: headersOf(typed(form, "setHeaders")),
    removeHeaders: typed(form, "removeHeaders").split(",").map((name) => name.trim()).filter(Boolean),
  };
}
