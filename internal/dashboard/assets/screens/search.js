// Letters by any selection. The filters are the URL's, so a link opens the same view.
import { ApiError } from "../api.js";
import { brief, encode } from "../bytes.js";
import { push } from "../dialogs/push.js";
import { exportLetters, importLetters } from "../dialogs/transfer.js";
import { h } from "../dom.js";
import { parse, searchLink, toTime } from "../filters.js";
import { go, may, messageOf, page } from "../page.js";
import { Letters } from "../parts/letters.js";
import { field, heading, input, typed } from "../parts/widgets.js";
import { capital } from "../words.js";

const states = ["open", "replaying", "replayed", "dropped", "all"];
const further = [
  ["topic", "Origin topic"], ["service", "Service"], ["source", "Dead-letter topic"], ["endpoint", "Endpoint"],
  ["group", "Group"], ["key", "Key"], ["since", "Since", "2h, or 2027-01-02 07:00"], ["until", "Until"],
];

/** @param {Uint8Array | undefined} key */
function keyText(key) {
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(key).replace(/[\r\n]/g, "");
  } catch {
    return brief(key && encode(key));
  }
}

/** @param {Filters} filters */
function drawForm(filters) {
  const shown = /** @type {Record<string, string | undefined>} */ ({ ...filters.fields, key: keyText(filters.key) });
  /** @param {Event} event */
  const onsubmit = (event) => {
    const form = new FormData(/** @type {HTMLFormElement} */ (event.currentTarget));
    const filled = [...form.keys()].filter((name) => name !== "key").map((name) => [name, typed(form, name).trim()]).filter(([name, value]) => value && `${name}=${value}` !== "state=open");
    const fields = Object.fromEntries(filled.map(([name, value]) => [name, name === "since" || name === "until" ? toTime(value, capital(name)) : value]));
    // What the field shows of a key may not be all of its bytes.
    const key = typed(form, "key");
    const link = searchLink(fields, key === shown.key ? filters.key : key ? new TextEncoder().encode(key) : undefined);
    return link === location.hash ? page.restart() : go(link);
  };
  const active = [...further.map(([name]) => name), "where"].filter((name) => shown[name]).length;
  return h("form.card.filters", { onsubmit, role: "search" },
    h("div.line", null,
      input("q", { type: "search", value: shown.q, "aria-label": "Text", placeholder: "Text in the key, value, headers or failure" }),
      h("select", { name: "state", "aria-label": "State", onchange: (/** @type {Event} */ event) => /** @type {HTMLSelectElement} */ (event.target).form?.requestSubmit() },
        states.map((state) => h("option", { value: state, selected: state === shown.state }, state === "all" ? "Any state" : capital(state)))),
      h("button.primary", null, "Search")),
    h("details", { open: active > 0 }, h("summary", null, active ? `Filters (${active})` : "Filters"),
      h("div.grid", null, further.map(([name, label, placeholder]) => field(label, input(name, { value: shown[name], placeholder })))),
      field("Where", input("where", { class: "mono", value: shown.where, placeholder: 'value.amount > 100 && origin.service == "billing"' }), "A CEL expression over the letter and its value.")));
}

/** @param {Route} route @returns {Promise<View>} */
export async function open({ query, signal }) {
  const filters = parse(query);
  const letters = new Letters(filters, signal);
  const form = drawForm(filters);
  // The form stays, so that a mistake in it can be mended.
  const mistake = await letters.load().catch((error) => {
    if (error instanceof ApiError && error.status === 422) return messageOf(error);
    throw error;
  });
  const hint = query ? ["Try other filters, or ", h("a", { href: "#/letters?state=all" }, "see every letter"), "."] : ["None is open. ", h("a", { href: "#/letters?state=all" }, "See those in any state"), "."];
  const draw = () => [
    heading(null, "Letters",
      may("producer") && h("button", { onclick: push }, "Push…"),
      may("admin") && h("button", { onclick: importLetters }, "Import…"),
      !mistake && h("button", { onclick: () => exportLetters(filters, signal) }, "Export…")),
    h("div.stack", null, form, mistake ? h("p.notice.bad.mono", { role: "alert" }, mistake) : letters.draw(letters.drawActions(true), hint)),
  ];
  return { title: "Letters", draw, refresh: mistake ? undefined : () => letters.refresh() };
}
