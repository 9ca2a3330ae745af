// One letter: its bytes, its failure and its history.
import { get, post } from "../api.js";
import { brief, decode } from "../bytes.js";
import { planJob } from "../dialogs/bulk.js";
import { editAndReplay, replay } from "../dialogs/replay.js";
import { reasonField } from "../dialogs/sending.js";
import { h } from "../dom.js";
import { searchLink } from "../filters.js";
import { ask, may, toast } from "../page.js";
import { drawFailure } from "../parts/trace.js";
import { Value } from "../parts/value.js";
import { badge, card, copyButton, dotted, facts, heading, typed, when } from "../parts/widgets.js";
import { absolute, counted, place } from "../words.js";

const mostRefreshed = 256 << 10;
const mostHeaders = 500;
const longKey = 100;

const eventWords = {
  failed: ["Collected", "bad"], replayed: ["Replayed", "good"], "replay-failed": ["The replay was not confirmed", "warn"],
  "lease-expired": ["The replay's lease ran out", "warn"], returned: ["Failed again", "bad"], dropped: ["Dropped", ""], restored: ["Restored", "busy"],
};

/** @param {Api<"Event">} e */
function drawEvent(e) {
  const [words, tone] = eventWords[e.event];
  const sent = [
    e.value && `value ${brief(e.value, 2000)}`, e.key && `key ${brief(e.key)}`, e.removedKey && "no key",
    e.headers && `headers ${e.headers.map((header) => `${header.name}=${brief(header.value, 60)}`).join(", ")}`,
  ].filter(Boolean);
  return h("li", null, h("span.dot", { class: tone }), h("div", null,
    h("p", null, h("strong", null, words), e.by && ` by ${e.by}`, Boolean(e.job) && [" in ", h("a", { href: `#/jobs/${e.job}` }, `job ${e.job}`)]),
    h("p.note", null, when(e.at, absolute)),
    [e.to && `To ${place(e.to)}`, e.source && `Read at ${place(e.source)}`, e.reason && `“${e.reason}”`, e.error, e.note, e.failure?.cause].map((line) => line && h("p.note", null, line)),
    sent.length > 0 && h("details", null, h("summary", null, "It was edited"), h("pre.code", null, sent.join("\n")))));
}

/** @param {Api<"Header">[]} headers */
function drawHeaders(headers) {
  const drawValue = (/** @type {Api<"Header">} */ { value, number, type }) => [
    number === undefined ? h(value?.text === "" || !value ? "em" : "span", null, brief(value, 300)) : [number, h("span.note", null, ` ${brief({ base64: value?.base64 ?? btoa(String.fromCharCode(...decode(value ?? {}))) })}`)],
    type && h("span.note", null, ` ${type}`),
  ];
  return card("Headers", headers.length > 0 && copyButton("Copy", () => JSON.stringify(headers, null, 2)),
    headers.length === 0 ? h("p.pad.note", null, "It has none.")
      : h("table.headers", null, h("tbody", null, headers.slice(0, mostHeaders).map((header) =>
        h("tr", null, h("th", { scope: "row" }, header.name.slice(0, 300)), h("td", null, h("div", null, drawValue(header))))))),
    headers.length > mostHeaders && h("footer", null, h("span.note", null, `The first ${mostHeaders} of ${counted(headers.length, "header")}. Copy has all of them.`)));
}

/** @param {Api<"Letter">} l */
function drawFacts(l) {
  const { origin, source } = l;
  const link = (/** @type {Record<string, string>} */ fields, /** @type {string} */ text) => h("a", { href: searchLink(fields) }, text);
  return card("About", null, facts([
    ["Key", l.key ? h("a.mono", { href: searchLink({ state: "all" }, decode(l.key).slice(0, 2048)) }, brief(l.key, longKey)) : h("em", null, "null")],
    ["Failed in", origin.topic ? [link({ topic: origin.topic }, place(origin)), origin.inferred && " (from the source's name)"] : "unknown"],
    ["Service", origin.service && link({ service: origin.service }, origin.service)],
    ["Read from", link({ source: source.topic ?? "" }, place(source))],
    ["Failed at", when(l.failedAt, absolute)],
    ["Replays", dotted(String(l.replays), l.attempts > l.replays ? `${l.attempts} with those before it` : "")],
    ["Came of", Boolean(l.linkedTo) && h("a", { href: `#/letters/${l.linkedTo}` }, `a replay of #${l.linkedTo}`)],
    ["Format", l.format],
    ["UUID", l.uuid],
  ]));
}

/** @param {Api<"Letter">} l @param {() => Promise<unknown>} reload */
function drawActions(l, reload) {
  const act = async (/** @type {string} */ verb, body = {}) => {
    await post(`/v1/letters/${l.id}/${verb}`, body);
    await reload();
  };
  const drop = () => ask({
    title: `Drop #${l.id}`,
    body: () => [h("p", null, "Closes it without sending it. Nothing is deleted."), reasonField()],
    confirm: () => "Drop",
    async submit(form) {
      await act("drop", { reason: typed(form, "reason") });
      toast(`Dropped #${l.id}.`, { undo: () => act("restore") });
    },
  });
  const isClosed = l.state === "replayed" || l.state === "dropped";
  return may("operator") && [
    isClosed && may("admin") && h("button", { onclick: () => planJob("purge", { ids: [l.id], count: 1 }) }, "Purge…"),
    l.state === "open" && h("button", { "data-key": "d", onclick: drop }, "Drop…"),
    l.state === "dropped" && h("button.primary", { "data-key": "u", onclick: () => act("restore") }, "Restore"),
    (l.state === "open" || l.state === "replayed") && [
      h("button", { "data-key": "e", onclick: () => editAndReplay(l, reload) }, "Edit…"),
      h("button", { "data-key": "r", class: l.state === "open" && "primary", onclick: () => replay(l, reload) }, "Replay…"),
    ],
  ];
}

/** @param {Route} route @returns {Promise<View>} */
export async function open({ id, signal }) {
  /** @type {Api<"Letter">} */
  let l = await get(`/v1/letters/${id}`, signal);
  let failure = drawFailure(l.failure);
  const reload = async () => {
    const before = l.updatedAt;
    l = await get(`/v1/letters/${id}`, signal);
    if (l.updatedAt !== before) failure = drawFailure(l.failure);
  };
  // A letter's own bytes never change.
  const value = l.value && new Value(l.value, l.decoded, `letter-${id}`);
  const key = l.key && (l.decodedKey || (l.key.text ?? "").length > longKey || l.key.base64) && new Value(l.key, l.decodedKey, `letter-${id}-key`);
  const envelope = l.envelope && new Value(l.envelope, undefined, `letter-${id}-envelope`);
  const headers = drawHeaders(l.headers);

  const draw = () => [
    heading([h("a", { href: "#/letters" }, "Letters"), ` / #${id}`, badge(l.state)], h("a", { href: `#/groups/${l.group}`, title: "Open its group" }, l.title), drawActions(l, reload)),
    h("div.columns", null,
      h("div.stack", null,
        l.problem && h("p.notice.warn", null, l.problem),
        value ? value.draw("Value", l.schemaId ? `schema ${l.schemaId}` : "") : card("Value", null, h("p.pad.note", null, l.tombstone ? "Null: a tombstone." : "It could not be read.")),
        key && key.draw("Key"),
        failure,
        headers,
        envelope && envelope.draw("Envelope")),
      h("div.stack", null, drawFacts(l), card("History", null, h("ol.history", null, l.history.map(drawEvent))))),
  ];
  return { title: `#${id}`, draw, refresh: (value?.bytes.length ?? 0) < mostRefreshed ? reload : undefined };
}
