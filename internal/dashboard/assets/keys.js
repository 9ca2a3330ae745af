// A key presses the element whose data-key it is, so it can do only what the screen offers.
import { h } from "./dom.js";
import { ask } from "./page.js";

const help = [
  ["g o, g l, g j", "Go to the overview, letters, jobs"],
  ["g a, g r, g u", "Go to alerts, rules, the audit log"],
  ["/", "Search"],
  ["j, k", "Next and previous row; Enter opens it"],
  ["x", "Select the row"],
  ["r, e", "Replay; edit and replay"],
  ["d, u", "Drop; undo or restore"],
  ["m", "Mute the group"],
  ["p", "Pause the job"],
  [".", "Show what has changed in a list"],
  ["?", "This list"],
];

export function showKeys() {
  ask({ title: "Keyboard", body: () => h("dl.facts", null, help.map(([keys, action]) => [h("dt", null, h("kbd", null, keys)), h("dd", null, action)])) });
}

/** @param {number} step */
function moveInList(step) {
  const rows = /** @type {HTMLElement[]} */ ([...document.querySelectorAll("main .row .lead")]);
  const at = rows.findIndex((row) => row.closest(".row")?.contains(document.activeElement));
  rows[Math.max(0, Math.min(rows.length - 1, at + step))]?.focus();
}

export function listenForKeys() {
  let prefix = "";
  addEventListener("keydown", (event) => {
    const focused = /** @type {HTMLElement} */ (event.target);
    if (event.ctrlKey || event.metaKey || event.altKey || document.querySelector("dialog[open]")) return;
    if (focused.matches("input:not([type=checkbox]), textarea, select")) {
      if (event.key === "Escape") focused.blur();
      return;
    }
    const keys = prefix + event.key;
    prefix = keys === "g" ? "g " : "";
    if (keys === "j" || keys === "k") return moveInList(keys === "j" ? 1 : -1);
    const scope = keys === "x" ? focused.closest(".row") : document;
    const target = /** @type {HTMLElement | null | undefined} */ (scope?.querySelector(`[data-key="${CSS.escape(keys)}"]`));
    if (!target) return;
    event.preventDefault();
    if (target.matches("input[type=search]")) target.focus();
    else target.click();
  });
}
