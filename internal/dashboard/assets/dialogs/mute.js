// Quietens alerts.
import { post } from "../api.js";
import { h } from "../dom.js";
import { ask, toast } from "../page.js";
import { field, input, typed } from "../parts/widgets.js";
import { reasonField } from "./sending.js";

const subjectFields = [["rule", "Rule"], ["topic", "Dead-letter topic"], ["group", "Group"], ["endpoint", "Endpoint"]];

/** Without a subject, it asks for one. @param {string} title @param {object | undefined} subject @param {() => Promise<unknown>} reload */
export function mute(title, subject, reload) {
  ask({
    title,
    body: () => [
      h("p", null, "Letters are still collected. An alert that still fires when the mute ends is sent then."),
      !subject && h("div.pair", null, subjectFields.map(([name, label]) => field(label, input(name, { placeholder: "any" })))),
      field("For", input("for", { value: "1h", required: true }), "Such as 30m, 8h or 7d."),
      reasonField(),
    ],
    confirm: () => "Mute",
    async submit(form) {
      await post("/v1/mutes", { ...subject, ...Object.fromEntries([...form.keys()].map((name) => [name, typed(form, name).trim()])) });
      await reload();
      toast("Muted.");
    },
  });
}

/** @param {string} id @param {() => Promise<unknown>} reload */
export async function acknowledge(id, reload) {
  await post(`/v1/alerts/${id}/acknowledge`);
  await reload();
}
