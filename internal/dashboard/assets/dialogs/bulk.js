// Plans a job. Nothing happens to a letter until someone starts it from its preview.
import { post } from "../api.js";
import { h } from "../dom.js";
import { ask, go } from "../page.js";
import { checkbox, field, input, typed } from "../parts/widgets.js";
import { capital, counted } from "../words.js";
import { destinationFields, patchField, reasonField, recordFields, sendingOf } from "./sending.js";

const mostWithoutCanary = 100;

const explanations = {
  replay: "Sends them again. Nothing goes until you have seen the preview.",
  drop: "Closes them without sending them. Nothing is deleted, and you can undo it.",
  restore: "Opens dropped letters again.",
  purge: "Deletes replayed and dropped letters for good. No archive is made, and it cannot be undone.",
};

/** @param {boolean} hasCanary @param {() => void} toggle */
function canaryFields(hasCanary, toggle) {
  return h("div.panel", null,
    checkbox("hasCanary", [h("strong", null, "Behind a canary"), ": send a few, and widen only if they do not come back"], { checked: hasCanary, onchange: toggle }),
    hasCanary && h("div.pair.triple", null,
      field("First step", input("canary", { type: "number", min: 1, value: 10, required: true })),
      field("Wait after each", input("canaryWait", { value: "1m", required: true })),
      field("% that may fail", input("tolerance", { type: "number", min: 0, max: 99, value: 10, required: true }))));
}

/** @param {Api<"NewJob">["action"]} action @param {{count: number, select?: object, ids?: number[], undo?: number}} set */
export function planJob(action, { count, ...set }) {
  let hasCanary = action === "replay" && count > mostWithoutCanary;
  const rate = field("Letters a second", input("rate", { type: "number", min: 0, step: "any", placeholder: "no limit" }));
  ask({
    title: `${capital(action)} ${Number.isFinite(count) ? counted(count) : "all that match"}`,
    body: () => [
      h("p", null, explanations[action]),
      reasonField(),
      action === "replay" && [
        canaryFields(hasCanary, () => (hasCanary = !hasCanary)),
        h("details", null, h("summary", null, "Repair them"), patchField(), recordFields()),
      ],
      h("details", null, h("summary", null, action === "replay" ? "Destination and rate" : "Rate"), action === "replay" && destinationFields(), rate),
    ],
    confirm: () => "Preview",
    async submit(form) {
      const canary = hasCanary && { canary: Number(form.get("canary")), canaryWait: typed(form, "canaryWait").trim(), canaryTolerance: Number(form.get("tolerance")) / 100 };
      const how = action === "replay" ? sendingOf(form) : { reason: typed(form, "reason") };
      /** @type {Api<"Job">} */
      const job = await post("/v1/jobs", { action, ...set, ...how, ...canary, rate: Number(form.get("rate")) });
      go(`/jobs/${job.id}`);
    },
  });
}
