// One job: its preview until it starts, and then its progress.
import { get, getExact, post } from "../api.js";
import { brief } from "../bytes.js";
import { planJob } from "../dialogs/bulk.js";
import { reasonField } from "../dialogs/sending.js";
import { h } from "../dom.js";
import { ask, may, redraw } from "../page.js";
import { LiveList } from "../parts/livelist.js";
import { drawDestination, drawDiff } from "../parts/preview.js";
import { badge, card, dotted, facts, heading, typed, when } from "../parts/widgets.js";
import { absolute, capital, counted, length, number, place } from "../words.js";

const outcomes = /** @type {const} */ (["done", "failed", "skipped", "pending"]);
const tones = { done: "good", failed: "bad", skipped: "warn", pending: "" };
const firstLookAfter = 300;

/** @param {Api<"Job">} job */
export function titleOf(job) {
  return `${capital(job.action)} ${counted(job.total)}`;
}

/** @param {Api<"Job">} job */
export function drawProgress(job) {
  return h("div.progress", { role: "progressbar", "aria-label": "Progress", "aria-valuemax": job.total, "aria-valuenow": job.total - job.pending },
    outcomes.slice(0, 3).map((outcome) => h("i", { class: tones[outcome], "--share": job[outcome] / (job.total || 1) })));
}

/** @param {Api<"Job">} job */
function statusOf({ state, why, waiting, canary, ...job }) {
  const left = Date.parse(canary?.waitUntil ?? "") - Date.now();
  const step = canary?.step ? `Canary step ${canary.step}, of up to ${counted(canary.stepSize)}. ` : "";
  return {
    planning: ["busy", `Planning: ${counted(job.total)} so far.`],
    planned: ["busy", job.pending ? "This is the preview. Nothing has changed yet, and letters that arrive from now on are not in it." : "There is nothing that this job could do."],
    running: ["busy", step + (waiting ? `Waiting for ${waiting}${left > 0 ? `: ${length(left + 999)} more` : ""}.` : "Running.")],
    paused: [canary?.tripped ? "bad" : "warn", `${canary?.tripped ? "The canary tripped" : "Paused"}${why ? `: ${why}` : ""}.`],
    cancelled: ["", `Cancelled${why ? `: ${why}` : ""}.`],
    done: job.failed + job.cameBack ? ["warn", `Done, but ${dotted(job.failed ? `${number(job.failed)} failed` : "", job.cameBack ? `${number(job.cameBack)} came back` : "")}.`] : ["good", "Done."],
  }[state];
}

/** @param {Api<"Job">} job */
function drawPreview({ preview, action, total }) {
  if (!preview) return null;
  const { destinations, cannotGo, samples, diffs, scan } = preview;
  const examples = (/** @type {number[]} */ ids) => ids.map((id) => [" ", h("a", { href: `#/letters/${id}` }, `#${id}`)]);
  return card("Preview", null, h("div.pad.stack.tight", null,
    action !== "replay" && h("p", null, `${counted(total - cannotGo.reduce((n, o) => n + o.count, 0))} to ${action}.`),
    action === "replay" && destinations.length === 0 && h("p", null, "No letter has anywhere to go."),
    destinations.map(drawDestination),
    samples.length > 0 && h("p", null, "Such as", examples(samples)),
    cannotGo.map((o) => h("p.notice.warn", null, `${counted(o.count)} cannot go: ${o.reason}.`, examples(o.examples))),
    Boolean(scan?.undecoded) && h("p.notice.warn", null, `The search left out ${counted(scan?.undecoded ?? 0)} that could not be decoded.`),
    Boolean(scan?.undecided) && h("p.note", null, `The expression had no answer for ${counted(scan?.undecided ?? 0)}, which are left out.`),
    diffs?.map(drawDiff)));
}

/** @param {Api<"Job">} job @param {string | undefined} patch */
function drawFacts(job, patch) {
  const { canary, to, key } = job;
  const text = (/** @type {string | Api<"Bytes">} */ value) => (typeof value === "string" ? value : brief(value));
  const selection = Object.entries(job.select ?? {}).map(([name, value]) => h("p", null, `${name} `, name === "group" ? h("a", { href: `#/groups/${value}` }, text(value)) : h("code", null, text(value))));
  return card("About", null, facts([
    ["Letters", job.select ? (selection.length ? selection : "all") : "a list of ids"],
    ["Reason", job.reason],
    ["To", to && (typeof to === "string" ? to : place(to))],
    ["Forced", job.force && "yes"],
    ["Canary", canary && `${counted(canary.size)} first; waits ${canary.wait}; ${Math.round(100 * canary.tolerance)}% may fail`],
    ["Rate", job.rate ? `${job.rate} a second` : null],
    ["Patch", patch && h("pre", null, patch)],
    ["Key", job.removeKey ? "none" : key && text(key)],
    ["Sets", job.setHeaders?.map((header) => `${header.name}=${brief(header.value)}`).join(", ")],
    ["Removes", job.removeHeaders?.join(", ")],
    ["Planned", [when(job.createdAt, absolute), job.by && ` by ${job.by}`]],
    ["Started", job.startedAt && when(job.startedAt, absolute)],
    ["Ended", job.endedAt && when(job.endedAt, absolute)],
  ]));
}

/** @param {Api<"Job">} job @param {(verb: string, body?: object) => Promise<unknown>} command */
function drawActions(job, command) {
  const { state, action } = job;
  const mayRun = may(action === "purge" ? "admin" : "operator");
  const confirmed = (/** @type {string} */ verb, /** @type {string} */ label, /** @type {string} */ text) => () => ask({
    title: label, isDangerous: true, body: () => [h("p", null, text), reasonField()], confirm: () => label, submit: (form) => command(verb, { reason: typed(form, "reason") }),
  });
  const label = `${capital(action)} ${counted(job.pending)}`;
  const isAtRest = state !== "running" && state !== "planning";
  return may("operator") && [
    (state === "planned" || state === "planning") && h("button", { onclick: () => command("cancel") }, "Discard"),
    (state === "running" || state === "paused") && h("button", { onclick: confirmed("cancel", "Cancel the job", "It cannot be resumed. What it has done stays done.") }, "Cancel…"),
    state === "running" && h("button.primary", { "data-key": "p", onclick: () => command("pause") }, "Pause"),
    state === "paused" && mayRun && h("button.primary", { onclick: () => command("resume") }, "Resume"),
    state === "planned" && mayRun && job.pending > 0 && (action === "purge"
      ? h("button.danger", { onclick: confirmed("start", label, "They are deleted for good.") }, `${label}…`)
      : h("button.primary", { onclick: () => command("start") }, label)),
    action === "drop" && isAtRest && job.done > 0 && h("button", { "data-key": "u", onclick: () => planJob("restore", { undo: job.id, count: job.done }) }, "Undo…"),
  ];
}

/** @param {Route} route @returns {Promise<View>} */
export async function open({ id, signal }) {
  const path = `/v1/jobs/${id}`;
  /** @type {Api<"Job">} */
  let job = await get(path, signal);
  const patch = job.patch && await getExact(path, "patch");
  /** @type {{outcome: string, list: LiveList<Api<"JobResult">>} | undefined} */
  let results;
  let commands = 0;
  const refresh = async () => {
    const before = commands;
    /** @type {Api<"Job">} */
    const fresh = await get(path, signal);
    if (commands === before) job = fresh;
  };
  /** @param {string} verb @param {object} [body] */
  const command = async (verb, body) => {
    job = await post(`${path}/${verb}`, body);
    commands++;
    // Most jobs are done long before the next refresh.
    setTimeout(() => refresh().then(redraw, () => {}), firstLookAfter);
  };
  /** @param {string} outcome */
  const showResults = async (outcome) => {
    const list = new LiveList(async (cursor) => {
      /** @type {Api<"JobResultPage">} */
      const found = await get(`${path}/letters?outcome=${outcome}&cursor=${cursor}`, signal);
      return { rows: found.letters, next: found.next };
    }, (result) => result.id);
    await list.load();
    results = { outcome, list };
  };

  const draw = () => {
    const [tone, status] = statusOf(job);
    return [
      heading([h("a", { href: "#/jobs" }, "Jobs"), ` / #${id}`, badge(job.state)], titleOf(job), drawActions(job, command)),
      h("div.columns", null,
        h("div.stack", null,
          h("section.card.pad.stack.tight", { "aria-label": "Progress" },
            h("p.notice", { class: tone, role: "status" }, status),
            job.startedAt && drawProgress(job),
            job.startedAt && h("div.tools.counts", null,
              outcomes.map((outcome) => h("button.plain.small.legend", {
                class: tones[outcome], disabled: !job[outcome], "aria-pressed": String(results?.outcome === outcome), onclick: () => showResults(outcome),
              }, `${number(job[outcome])} ${outcome}`)),
              job.action === "replay" && h("span.note", null, `${number(job.cameBack)} came back`))),
          results && card(`${capital(results.outcome)} letters`, h("button.small", { onclick: () => (results = undefined) }, "Hide"),
            results.list.draw((r) => h("div.what", null, h("a.lead", { href: `#/letters/${r.id}` }, `#${r.id}`), r.reason && h("p.sub.wraps", null, r.reason)))),
          drawPreview(job)),
        drawFacts(job, patch)),
    ];
  };
  return { title: `Job ${id}`, draw, refresh };
}
