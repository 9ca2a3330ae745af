// A paged list that stays still: rows change in place, but come, go and move only when the user asks.
import { h } from "../dom.js";

/** @template T */
export class LiveList {
  /** @type {T[]} */
  rows = [];
  /** @type {string | undefined} */
  next;
  isLoading = false;
  /** The first page as it was shown, and as it is now. */
  #shown = "";
  /** @type {{rows: T[], next?: string} | undefined} */
  #waiting;
  /** @type {Set<unknown>} */
  #gone = new Set();

  /** @param {(cursor: string) => Promise<{rows: T[], next?: string}>} read @param {(row: T) => unknown} idOf */
  constructor(read, idOf) {
    this.read = read;
    this.idOf = idOf;
  }

  async load() {
    this.#show(await this.read(""));
  }

  /** @param {{rows: T[], next?: string}} first */
  #show(first) {
    [this.rows, this.next, this.#shown, this.#waiting, this.#gone] = [first.rows, first.next, first.rows.map(this.idOf).join(), undefined, new Set()];
  }

  async refresh() {
    const first = await this.read("");
    if (this.rows.length === 0) return this.#show(first);
    const fresh = new Map(first.rows.map((row) => [this.idOf(row), row]));
    this.rows = this.rows.map((row) => fresh.get(this.idOf(row)) ?? row);
    // Only a list that fits its first page shows for sure that a row has left it.
    this.#gone = new Set(first.next ? [] : this.rows.map(this.idOf).filter((id) => !fresh.has(id)));
    this.#waiting = [...fresh.keys()].join() === this.#shown ? undefined : first;
  }

  async more() {
    if (this.isLoading || !this.next) return;
    this.isLoading = true;
    try {
      const page = await this.read(this.next);
      const known = new Set(this.rows.map(this.idOf));
      [this.rows, this.next] = [[...this.rows, ...page.rows.filter((row) => !known.has(this.idOf(row)))], page.next];
    } finally {
      this.isLoading = false;
    }
  }

  /** The button keeps its room while it is hidden. */
  drawUpdate() {
    const waiting = this.#waiting;
    return h("button.small.update", { class: !waiting && "hidden", "data-key": waiting && ".", onclick: () => waiting && this.#show(waiting) }, "Show changes");
  }

  /** @param {(row: T) => Child} drawRow */
  draw(drawRow) {
    return [
      h("ul.rows", null, this.rows.map((row) => h("li.row", { key: this.idOf(row), class: this.#gone.has(this.idOf(row)) && "gone" }, drawRow(row)))),
      this.next && h("footer", null, h("button", { "aria-busy": String(this.isLoading), onclick: () => this.more() }, "Show more")),
    ];
  }
}
