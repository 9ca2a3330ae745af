// The letters of a selection, and what can be done with them.
import { get } from "../api.js";
import { brief } from "../bytes.js";
import { planJob } from "../dialogs/bulk.js";
import { h } from "../dom.js";
import { toBody, toQuery } from "../filters.js";
import { isAbort, may, messageOf, redraw } from "../page.js";
import { capital, counted, number } from "../words.js";
import { LiveList } from "./livelist.js";
import { badge, card, dotted, empty, when } from "./widgets.js";

const pageLength = 50;

/** @param {string} state @returns {Api<"NewJob">["action"][]} */
function actionsFor(state) {
  /** @type {Record<string, Api<"NewJob">["action"][] | undefined>} */
  const byState = { open: ["replay", "drop"], replayed: ["replay", "purge"], dropped: ["restore", "purge"], all: ["replay", "drop", "restore", "purge"] };
  return (byState[state] ?? []).filter((action) => may(action === "purge" ? "admin" : "operator"));
}

export class Letters {
  /** @type {Set<number>} */
  #picked = new Set();
  #scan = { examined: 0, of: 0, undecoded: 0, undecided: 0, isRunning: false, problem: "" };

  /** @param {Filters} filters @param {AbortSignal} signal */
  constructor(filters, signal) {
    this.filters = filters;
    this.signal = signal;
    this.list = new LiveList((cursor) => this.#read(cursor), (/** @type {Api<"LetterSummary">} */ l) => l.id);
  }

  /** @param {string} cursor */
  async #read(cursor) {
    /** @type {Api<"LetterPage">} */
    const { letters, next, scan } = await get(`/v1/letters?${toQuery(this.filters, { limit: String(pageLength), cursor })}`, this.signal);
    for (const count of /** @type {const} */ (["examined", "undecoded", "undecided"])) this.#scan[count] += scan?.[count] ?? 0;
    this.#scan.of = scan?.of ?? this.#scan.of;
    return { rows: letters, next };
  }

  async load() {
    await this.list.load();
    this.#fillPage();
  }

  /** A scan answers with what it has every few seconds. */
  async #fillPage() {
    const scan = this.#scan;
    try {
      for (scan.isRunning = true; scan.isRunning && this.list.next && this.list.rows.length < pageLength; redraw()) await this.list.more();
    } catch (error) {
      if (!isAbort(error)) scan.problem = messageOf(error);
    }
    scan.isRunning = false;
    redraw();
  }

  /** Repeating a scan every few seconds would keep the store busy. */
  async refresh() {
    const { q, where, since, until, service, endpoint } = this.filters.fields;
    if (!(q || where || since || until || service || endpoint)) await this.list.refresh();
  }

  /** Only what can be seen to be ticked counts. */
  pickedIDs() {
    return this.list.rows.map((l) => l.id).filter((id) => this.#picked.has(id));
  }

  /** @param {boolean} offersAll Whether to act on the whole selection when no row is ticked. */
  drawActions(offersAll) {
    const ids = this.pickedIDs();
    const state = this.filters.fields.state ?? "open";
    const set = ids.length ? { ids, count: ids.length } : { select: { ...toBody(this.filters), state }, count: this.list.next ? Infinity : this.list.rows.length };
    return this.list.rows.length > 0 && (offersAll || ids.length > 0) && actionsFor(state).map((action) =>
      h("button.small", { "data-key": { replay: "r", drop: "d", restore: "u", purge: false }[action], onclick: () => planJob(action, set) },
        `${capital(action)} ${ids.length ? number(ids.length) : "all"}…`));
  }

  #drawScan() {
    const scan = this.#scan;
    return scan.examined > 0 && h("p.scan", { role: "status" }, dotted(
      `${scan.isRunning ? "Searching: " : "Searched "}${number(scan.examined)}${this.list.next ? ` of up to ${counted(scan.of)}` : scan.examined === 1 ? " letter" : " letters"}`,
      scan.undecoded ? `${number(scan.undecoded)} could not be decoded` : "",
      scan.undecided ? `the expression had no answer for ${number(scan.undecided)}` : "", scan.problem),
    scan.isRunning && h("button.small", { onclick: () => (scan.isRunning = false) }, "Stop"));
  }

  /** @param {Api<"LetterSummary">} l */
  #drawRow(l) {
    const toggle = () => this.#picked.delete(l.id) || this.#picked.add(l.id);
    const isInGroup = Boolean(this.filters.fields.group);
    return [
      may("operator") && h("input", { type: "checkbox", "data-key": "x", "aria-label": `Select letter ${l.id}`, checked: this.#picked.has(l.id), onchange: toggle }),
      h("div.what", null,
        h("a.lead", { href: `#/letters/${l.id}` }, h("span.id", null, `#${l.id}`), h("wbr"), (isInGroup && l.failure?.cause) || l.title),
        h("p.sub", null, dotted(l.origin.topic ?? "", l.origin.service ?? "", l.key ? brief(l.key, 60) : ""), " ", h("code", null, l.tombstone ? "tombstone" : brief(l.value)))),
      h("div.aside", null, badge(l.state), when(l.failedAt)),
    ];
  }

  /** @param {Child} tools @param {Child} whenEmpty */
  draw(tools, whenEmpty) {
    const isEmpty = this.list.rows.length === 0 && !this.list.next;
    return card("Letters", [this.list.drawUpdate(), tools], this.#drawScan(), isEmpty ? empty("No letters match", whenEmpty) : this.list.draw((l) => this.#drawRow(l)));
  }
}
