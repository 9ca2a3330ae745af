// A failure's stack trace. The application's frames stand out, and long runs of others are folded.
import { h } from "../dom.js";
import { counted } from "../words.js";
import { card, copyButton } from "./widgets.js";

const maxLines = 2000;
const maxLineLength = 2000;
const leastFolded = 4;

/** @param {string[]} lines @param {Set<number>} own */
function drawLines(lines, own) {
  /** @type {{kind: string, lines: string[]}[]} */
  const runs = [];
  lines.forEach((line, i) => {
    // In Go a frame's function is not indented, and its file on the next line is.
    const isFrame = /^\s/.test(line) || /\.(go|s):\d/.test(lines[i + 1] ?? "");
    const kind = own.has(i) || (own.has(i - 1) && /^\s*File "/.test(lines[i - 1]) && /^\s/.test(line) && !/^\s*File "/.test(line)) ? "own" : isFrame ? "library" : "message";
    if (runs.at(-1)?.kind !== kind) runs.push({ kind, lines: [] });
    runs.at(-1)?.lines.push(line.length > maxLineLength ? `${line.slice(0, maxLineLength)}…` : line);
  });
  return runs.map((run) => {
    const text = h("pre", { class: run.kind }, run.lines.join("\n"));
    const isFolded = run.kind === "library" && run.lines.length >= leastFolded && own.size > 0;
    return isFolded ? h("details", null, h("summary", null, `${counted(run.lines.length, "line")} in libraries`), text) : text;
  });
}

/** @param {Api<"Failure"> | undefined} failure @param {Child} [tools] */
export function drawFailure(failure, tools) {
  if (!failure) return card("Failure", tools, h("p.pad.note", null, "The dead letter does not say why it failed."));
  const said = [failure.type, failure.message].filter(Boolean).join(": ");
  const whole = failure.stack || said;
  const lines = whole.trimEnd().split(/\r?\n/, maxLines + 1);
  return card("Failure", [tools, copyButton("Copy", () => whole)],
    failure.stack && h("p.cause", null, (failure.cause ?? said).slice(0, maxLineLength)),
    h("div.trace", { tabindex: 0 }, drawLines(lines.slice(0, maxLines), new Set(failure.ownLines))),
    lines.length > maxLines && h("footer", null, h("span.note", null, `The first ${counted(maxLines, "line")}. Copy has all of them.`)));
}
