// Adds a dead letter by hand.
import { post, randomText } from "../api.js";
import { h } from "../dom.js";
import { ask, go } from "../page.js";
import { checkbox, field, input, typed } from "../parts/widgets.js";
import { headersOf } from "./sending.js";

export function push() {
  // Pressing the button again after a timeout makes no second letter.
  const once = { "Idempotency-Key": randomText() };
  ask({
    title: "Push a dead letter",
    body: () => [
      h("div.pair", null, field("Topic that it failed in", input("topic", { autofocus: true })), field("Service", input("service"))),
      h("div.pair", null, field("Key", input("key")), field("Error", input("message"))),
      field("Value", h("textarea", { name: "value", rows: 5, spellcheck: "false" })),
      checkbox("tombstone", "No value: a tombstone"),
      field("Headers", h("textarea", { name: "headers", rows: 2, spellcheck: "false", placeholder: "name=value" }), "One on each line."),
    ],
    confirm: () => "Push",
    async submit(form) {
      const [key, message] = [typed(form, "key"), typed(form, "message")];
      /** @type {Api<"Letter">} */
      const letter = await post("/v1/letters", {
        origin: { topic: typed(form, "topic").trim(), service: typed(form, "service").trim() },
        failure: message && { message },
        key: key && { text: key },
        value: form.has("tombstone") ? null : { text: typed(form, "value").replaceAll("\r\n", "\n") },
        headers: headersOf(typed(form, "headers")),
      }, once);
      go(`/letters/${letter.id}`);
    },
  });
}
