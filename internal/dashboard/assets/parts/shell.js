// The bar above every screen.
import { base, keepToken, token } from "../api.js";
import { h } from "../dom.js";
import { searchLink } from "../filters.js";
import { showKeys } from "../keys.js";
import { go, may, page } from "../page.js";
import { input, typed } from "./widgets.js";

const sections = [["", "Overview", "o"], ["letters", "Letters", "l"], ["jobs", "Jobs", "j"], ["alerts", "Alerts", "a"], ["rules", "Rules", "r"], ["audit", "Audit", "u"]];

const root = document.documentElement;
root.dataset.theme = localStorage.getItem("redrive-theme") ?? "";

function switchTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const next = (root.dataset.theme || system) === "dark" ? "light" : "dark";
  // Going back to the system's theme follows the system again.
  localStorage.setItem("redrive-theme", (root.dataset.theme = next === system ? "" : next));
}

/** @param {Event} event */
function find(event) {
  const form = /** @type {HTMLFormElement} */ (event.target);
  const q = typed(new FormData(form), "q").trim();
  form.reset();
  go(/^#\d+$/.test(q) ? `/letters/${q.slice(1)}` : searchLink(q ? { q } : {}));
}

function signOut() {
  keepToken(null);
  return page.restart();
}

/** @param {string} section @param {string} staleness @param {VNode} main */
export function drawShell(section, staleness, main) {
  const current = section === "groups" ? "" : section;
  return [
    h("header.bar", null,
      h("a.brand", { href: "#/" }, h("img", { src: new URL("../icon.svg", import.meta.url), alt: "", width: 24, height: 24 }), "Redrive"),
      may("viewer") && h("nav", { "aria-label": "Sections" }, sections.map(([name, label, key]) =>
        h("a", { href: `#/${name}`, "data-key": `g ${key}`, "aria-current": name === current && "page" }, label))),
      h("div.tools", null,
        may("viewer") && h("form.find", { role: "search", onsubmit: find },
          input("q", { type: "search", "data-key": "/", placeholder: "Search, or #id", "aria-label": "Search open letters, or go to #id" })),
        h("a.button.plain.roomy", { href: `${base}/docs` }, "API"),
        h("button.plain.roomy", { "data-key": "?", "aria-label": "Keyboard shortcuts", title: "Keyboard shortcuts", onclick: showKeys }, "?"),
        h("button.plain", { "aria-label": "Switch between light and dark", title: "Light or dark", onclick: switchTheme }, "◐"),
        token() && h("button.plain", { title: `Signed in as ${page.session.name ?? "nobody"}`, onclick: signOut }, "Sign out"))),
    main,
    staleness && h("p.stale", { role: "alert" }, `Not up to date. ${staleness}`),
  ];
}
