// Opens the screen that the URL names, and keeps it fresh.
import { ApiError, get } from "./api.js";
import { h } from "./dom.js";
import { listenForKeys } from "./keys.js";
import { closeDialog, isAbort, messageOf, page, redraw } from "./page.js";
import { drawShell } from "./parts/shell.js";
import { empty } from "./parts/widgets.js";
import * as alerts from "./screens/alerts.js";
import * as audit from "./screens/audit.js";
import * as group from "./screens/group.js";
import * as job from "./screens/job.js";
import * as jobs from "./screens/jobs.js";
import * as letter from "./screens/letter.js";
import * as overview from "./screens/overview.js";
import * as rules from "./screens/rules.js";
import * as search from "./screens/search.js";
import * as signIn from "./screens/signin.js";

const refreshEvery = 2000;

/** @type {Record<string, {open(route: Route): Promise<View>} | undefined>} */
const screens = { "": overview, "groups/": group, letters: search, "letters/": letter, jobs, "jobs/": job, alerts, rules, audit };

/** @type {View | undefined} */
let view;
let section = "";
let visit = new AbortController();
/** Why the last refresh failed. */
let staleness = "";

page.draw = () => drawShell(section, staleness, h("main", { key: view, id: "main", tabindex: -1, "aria-busy": String(!view) }, view ? view.draw() : h("div.loading", null, "Loading…")));

page.restart = () => openRoute(async () => {
  await signIn.finishAtIssuer();
  page.session = await get("/v1/session");
});

function address() {
  const [, name = "", id, query = ""] = /^#?\/?([^/?]*)(?:\/([^?]+))?\/?(?:\?(.*))?$/.exec(location.hash) ?? [];
  return { name, id, query };
}

/** @param {() => Promise<void>} [first] */
async function openRoute(first) {
  visit.abort();
  const { signal } = (visit = new AbortController());
  [view, section, staleness] = [undefined, address().name, ""];
  closeDialog();
  redraw();
  let opened;
  try {
    await first?.();
    // A sign-in at an issuer has only now put the address back.
    const { name, id, query } = address();
    section = name;
    const screen = page.session.roles.includes("viewer") ? Object.hasOwn(screens, name + (id ? "/" : "")) && screens[name + (id ? "/" : "")] : signIn;
    opened = screen ? await screen.open({ id: encodeURIComponent(id ?? ""), query, signal }) : failed(new ApiError(404, "No screen has this address."));
  } catch (error) {
    if (isExpired(error) && !first) return page.restart();
    opened = failed(error);
  }
  if (signal.aborted) return;
  view = opened;
  document.title = `${view.title} · Redrive`;
  redraw();
  scrollTo(0, 0);
  /** @type {HTMLElement | null} */ (document.querySelector("main [autofocus]") ?? document.getElementById("main"))?.focus({ preventScroll: true });
  keepFresh(view, signal);
}

/** @param {unknown} error */
function isExpired(error) {
  return error instanceof ApiError && error.status === 401;
}

/** @param {unknown} error @returns {View} */
function failed(error) {
  const isMissing = error instanceof ApiError && [404, 410].includes(error.status);
  const title = isMissing ? "Not found" : "This could not be loaded";
  const way = isMissing ? h("a.button", { href: "#/" }, "Go to the overview") : h("button.primary", { onclick: page.restart }, "Try again");
  return { title, draw: () => h("section.card", { role: "alert" }, empty(title, messageOf(error), way)) };
}

/** @param {View} shown @param {AbortSignal} signal */
async function keepFresh(shown, signal) {
  while (!signal.aborted) {
    await new Promise((resolve) => setTimeout(resolve, refreshEvery));
    if (document.hidden || signal.aborted) continue;
    try {
      await shown.refresh?.();
      staleness = "";
    } catch (error) {
      // Signing in again would take away what is being typed.
      if (isExpired(error) && !document.querySelector("dialog[open]")) return page.restart();
      if (!isAbort(error)) staleness = messageOf(error);
    }
    redraw();
  }
}

addEventListener("hashchange", () => (page.session.roles.length ? openRoute() : page.restart()));
listenForKeys();
page.restart();
