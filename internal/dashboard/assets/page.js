// What all screens share: who is signed in, redrawing, the dialog and the toast.
import { ApiError } from "./api.js";
import { h, render } from "./dom.js";

const toastLasts = 12_000;
const dialogElement = /** @type {HTMLDialogElement} */ (document.getElementById("dialog"));

export const page = {
  /** @type {Api<"Session">} */
  session: { roles: [], takesTokens: false },
  /** @type {() => Child} */
  draw: () => null,
  /** Asks who the caller is again, and opens the screen anew. @type {() => Promise<void>} */
  restart: async () => {},
};

/** @param {Api<"Session">["roles"][number]} role */
export function may(role) {
  return page.session.roles.includes(role);
}

export function redraw() {
  render(/** @type {Element} */ (document.getElementById("page")), [page.draw(), drawToast()], guarded);
  render(dialogElement, drawDialog(), guarded);
}

/** Every handler redraws when it starts and when it ends, and shows its error.
 * @param {import("./dom.js").Handler} handler @returns {import("./dom.js").Handler} */
function guarded(handler) {
  return async (event) => {
    if (event.type === "submit") event.preventDefault();
    try {
      const work = handler(event);
      redraw();
      await work;
    } catch (error) {
      if (!isAbort(error)) toast(messageOf(error), { isError: true });
      if (error instanceof ApiError && error.status === 401) await page.restart();
    }
    redraw();
  };
}

/** @param {unknown} error */
export function isAbort(error) {
  return error instanceof DOMException && error.name === "AbortError";
}

/** @param {unknown} error */
export function messageOf(error) {
  const text = error instanceof Error ? error.message : String(error);
  return /^[a-z]+ /.test(text) ? text[0].toUpperCase() + text.slice(1) : text;
}

/** @param {string} path */
export function go(path) {
  location.hash = path;
}

/** @type {{text: string, isError?: boolean, undo?: () => Promise<unknown>} | undefined} */
let shownToast;

/** An error stays until it is dismissed. @param {string} text @param {{isError?: boolean, undo?: () => Promise<unknown>}} options */
export function toast(text, options = {}) {
  const mine = (shownToast = { text, ...options });
  if (options.isError) return;
  setTimeout(() => {
    if (shownToast === mine) shownToast = undefined;
    redraw();
  }, toastLasts);
}

function drawToast() {
  const { text, isError, undo } = shownToast ?? {};
  const dismiss = () => (shownToast = undefined);
  return h("div.toasts", { role: "status" }, text && h("div.toast", { class: isError && "bad" },
    h("span", null, text),
    undo && h("button", { "data-key": "u", onclick: () => (dismiss(), undo()) }, "Undo"),
    h("button.plain", { "aria-label": "Dismiss", onclick: dismiss }, "✕")));
}

/**
 * @typedef {object} Dialog
 * @property {string} title
 * @property {() => Child} body
 * @property {() => string} [confirm] The button's label. Without it there is only Close.
 * @property {(form: FormData) => Promise<unknown>} [submit] Returns false to stay open.
 * @property {() => void} [onEdit]
 * @property {boolean} [isDangerous]
 * @property {boolean} [isWide]
 */

/** @type {(Dialog & {isBusy?: boolean, error?: string}) | undefined} */
let dialog;

dialogElement.addEventListener("close", () => {
  // The event comes late, when another dialog may have opened.
  if (!dialogElement.open) dialog = undefined;
  redraw();
});

/** @param {Dialog} next */
export function ask(next) {
  dialog = next;
  redraw();
  dialogElement.showModal();
}

export function closeDialog() {
  dialogElement.close();
}

function drawDialog() {
  const shown = dialog;
  if (!shown) return null;
  /** @param {Event} event */
  const onsubmit = async (event) => {
    if (shown.isBusy) return;
    [shown.isBusy, shown.error] = [true, undefined];
    try {
      const isDone = (await shown.submit?.(new FormData(/** @type {HTMLFormElement} */ (event.target)))) !== false;
      if (isDone && dialog === shown) closeDialog();
    } catch (error) {
      if (dialog !== shown) throw error;
      shown.error = messageOf(error);
    } finally {
      shown.isBusy = false;
    }
  };
  return h("form", { key: shown, class: shown.isWide && "wide", onsubmit, oninput: shown.onEdit },
    h("h2", { id: "dialog-title" }, shown.title),
    h("div.dialog-body", null, shown.body()),
    shown.error && h("p.notice.bad", { role: "alert" }, shown.error),
    h("footer", null,
      h("button", { type: "button", onclick: closeDialog }, shown.confirm ? "Cancel" : "Close"),
      shown.confirm && h("button", { class: shown.isDangerous ? "danger" : "primary", "aria-busy": String(Boolean(shown.isBusy)) }, shown.confirm())));
}
