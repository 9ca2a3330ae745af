// Shows bytes as JSON, text or hex. Only their start is drawn, since laying out megabytes would freeze the page.
import { decode, download, hex, hexDump, isJSON, layOutJSON } from "../bytes.js";
import { h } from "../dom.js";
import { size } from "../words.js";
import { card, copyButton } from "./widgets.js";

const firstLength = 16 << 10;
const mostLength = 256 << 10;

export class Value {
  #length = firstLength;
  /** @type {VNode | undefined} */
  #drawn;

  /** @param {NonNullable<Api<"Bytes">>} encoded @param {Api<"Decoded"> | undefined} decoded @param {string} fileName */
  constructor(encoded, decoded, fileName) {
    this.bytes = decode(encoded);
    this.text = encoded.text;
    this.decoded = decoded;
    this.json = decoded?.text ?? (this.text !== undefined && isJSON(this.text) ? this.text : undefined);
    this.modes = [this.json !== undefined && "JSON", this.text !== undefined && "Text", "Hex"].filter(Boolean);
    this.mode = this.modes[0];
    this.fileName = `${fileName}.${this.text === undefined ? "bin" : this.json ? "json" : "txt"}`;
  }

  #source() {
    return (this.mode === "JSON" ? this.json : this.mode === "Text" ? this.text : undefined) ?? this.bytes;
  }

  #drawStart() {
    const start = this.#source().slice(0, this.#length);
    if (typeof start !== "string") return h("pre.code.dump", { tabindex: 0 }, hexDump(start));
    const pieces = this.mode === "JSON" ? layOutJSON(start) : [["", start]];
    // An element for each token is too slow for much.
    return h("pre.code", { tabindex: 0 }, pieces.length > 10_000 ? pieces.map(([, text]) => text).join("") : pieces.map(([kind, text]) => (kind ? h("span", { class: kind }, text) : text)));
  }

  /** @param {string} title @param {string} note */
  draw(title, note = "") {
    const source = this.#source();
    const pick = (/** @type {string | false} */ mode) => () => ([this.mode, this.#drawn, this.#length] = [mode, undefined, firstLength]);
    const showMore = () => ([this.#length, this.#drawn] = [4 * this.#length, undefined]);
    return card(title, [
      h("span.note", null, [size(this.bytes.length), this.decoded?.type, note].filter(Boolean).join(" · ")),
      h("div.tabs", null, this.modes.map((mode) => h("button.small", { "aria-pressed": String(mode === this.mode), onclick: pick(mode) }, mode))),
      copyButton("Copy", () => (typeof source === "string" ? source : hex(source, ""))),
      h("button.small", { onclick: () => download(this.fileName, [this.bytes]) }, "Download"),
    ],
    this.decoded?.problem && h("p.notice.warn", null, `It could not be decoded: ${this.decoded.problem}`),
    this.bytes.length === 0 ? h("p.pad.note", null, "Empty, and not null.") : (this.#drawn ??= this.#drawStart()),
    source.length > this.#length && h("footer", null, h("span.note", null, `The first ${size(this.#length)}. Copy and Download have all of it.`),
      this.#length < mostLength && h("button.small", { onclick: showMore }, "Show more")));
  }
}
