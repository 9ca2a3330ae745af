// What a replay would do: where it goes, and what a repair changes.
import { h } from "../dom.js";
import { counted, place } from "../words.js";

/** @param {Api<"Prospect">} to */
export function drawDestination(to) {
  return h("div.destination", null,
    h("p", null, `${counted(to.count)} to `, h("strong", null, place(to))),
    to.otherGroups && h("p", null, "Also read by ", h("strong", null, to.otherGroups.join(", "))),
    to.warnings?.map((warning) => h("p.notice.warn", null, warning)));
}

/** @param {Api<"Diff">} diff */
export function drawDiff(diff) {
  return /** @type {const} */ (["key", "value", "headers"]).map((part) => diff[part] && h("figure.diff", null,
    h("figcaption", null, `The ${part} of #${diff.id}`),
    h("pre", { tabindex: 0 }, diff[part].trimEnd().split("\n").filter((line, i) => i > 1 || !/^(---|\+\+\+) /.test(line)).map((line) =>
      h("span", { class: { "+": "added", "-": "removed", "@": "hunk" }[line[0]] }, `${line}\n`)))));
}
