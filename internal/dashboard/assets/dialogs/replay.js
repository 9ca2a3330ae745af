// Replays one letter, after a look at where it goes and what an edit changes.
import { post, Verbatim } from "../api.js";
import { compactJSON, encode, isJSON, layOutJSON } from "../bytes.js";
import { h } from "../dom.js";
import { ask, toast } from "../page.js";
import { drawDestination, drawDiff } from "../parts/preview.js";
import { field } from "../parts/widgets.js";
import { destinationFields, patchField, reasonField, recordFields, sendingOf } from "./sending.js";

const mostEditable = 256 << 10;

/**
 * Gives the text to edit, and the way back from it, so that what is not edited keeps its bytes. A text area
 * turns every line break into \n, so there is no way back for text that mixes them.
 * @param {string} text @returns {{shown: string, back: (edited: string) => string} | undefined}
 */
function editable(text) {
  if (text.length > mostEditable || text.includes("\0")) return undefined;
  if (isJSON(text) && compactJSON(text) === text) {
    return { shown: layOutJSON(text).map(([, piece]) => piece).join(""), back: (edited) => compactJSON(new Verbatim(edited, "The value").text) };
  }
  const lineBreak = text.includes("\r") ? "\r\n" : "\n";
  return /[\r\n]/.test(text.replaceAll(lineBreak, "")) ? undefined : { shown: text, back: (edited) => edited.replace(/\r?\n/g, lineBreak) };
}

/** @param {Api<"Letter">} letter */
function editor(letter) {
  const text = letter.value?.text;
  const asText = text === undefined ? undefined : editable(text);
  const others = [patchField(), field("Or take the value from a file", h("input", { type: "file", name: "file" })), recordFields()];
  return {
    fields: asText
      ? [field("Value", h("textarea", { name: "value", rows: 10, spellcheck: "false", autofocus: true }, asText.shown)), h("details", null, h("summary", null, "Patch, file, key and headers"), others)]
      : [h("p.note", null, "This value cannot be edited as text here without changing other bytes, or is too long for that."), others],
    /** @param {FormData} form */
    async valueOf(form) {
      const file = form.get("file");
      if (file instanceof File && file.name) return encode(new Uint8Array(await file.arrayBuffer()));
      const edited = asText?.back(String(form.get("value")));
      return edited === undefined || edited === text ? undefined : { text: edited };
    },
  };
}

/** @param {Api<"Letter">} letter @param {() => Promise<unknown>} reload @param {ReturnType<typeof editor>} [edit] */
async function openDialog(letter, reload, edit) {
  const path = `/v1/letters/${letter.id}`;
  /** @type {Api<"ReplayPreview"> | undefined} */
  let preview = edit ? undefined : await post(`${path}/preview`);
  let edits = 0;
  const canGo = () => Boolean(preview?.destination);
  ask({
    title: `${edit ? "Edit and replay" : "Replay"} #${letter.id}`,
    isWide: Boolean(edit),
    body: () => [
      edit?.fields,
      h("div.outcome", null, preview && [
        drawDiff(preview.diff),
        edit && canGo() && !(preview.diff.key || preview.diff.value || preview.diff.headers) && h("p.note", null, "Nothing differs from the letter."),
        preview.destination ? drawDestination(preview.destination) : h("p.notice.bad", null, preview.cannotGo),
      ]),
      reasonField(),
      h("details", { open: letter.state === "replayed" || !letter.origin.topic }, h("summary", null, "Destination"), destinationFields()),
    ],
    onEdit() {
      if (/** @type {HTMLInputElement} */ (document.activeElement).name !== "reason") [preview, edits] = [undefined, edits + 1];
    },
    confirm: () => (canGo() ? "Replay" : "Preview"),
    async submit(form) {
      const [isPreviewed, editsBefore] = [canGo(), edits];
      const body = { ...sendingOf(form), value: await edit?.valueOf(form) };
      if (!isPreviewed) {
        /** @type {Api<"ReplayPreview">} */
        const answer = await post(`${path}/preview`, body);
        if (edits === editsBefore) preview = answer;
        return false;
      }
      await post(`${path}/replay`, body).finally(() => reload().catch(() => {}));
      toast(`Replayed #${letter.id}.`);
      return true;
    },
  });
}

/** @param {Api<"Letter">} letter @param {() => Promise<unknown>} reload */
export function replay(letter, reload) {
  return openDialog(letter, reload);
}

/** @param {Api<"Letter">} letter @param {() => Promise<unknown>} reload */
export function editAndReplay(letter, reload) {
  return openDialog(letter, reload, editor(letter));
}
