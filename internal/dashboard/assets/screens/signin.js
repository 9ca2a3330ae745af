// Signing in with a token, or at an OIDC issuer. The address stays, so a link still opens its view afterwards.
import { base, keepToken, post, randomText, token } from "../api.js";
import { h } from "../dom.js";
import { messageOf, page } from "../page.js";
import { checkbox, field, input, typed } from "../parts/widgets.js";

const attemptName = "redrive-sign-in";
let problem = "";

/** @param {string} issuer */
async function beginAtIssuer(issuer) {
  const attempt = { issuer, redirectUri: `${location.origin}${base}/`, verifier: randomText() };
  const state = randomText();
  /** @type {Api<"SignInPage">} */
  const { url } = await post("/v1/session/begin", { ...attempt, state });
  sessionStorage.setItem(attemptName, JSON.stringify({ attempt, state, hash: location.hash }));
  location.assign(url);
}

/** Does nothing unless an issuer has just sent the browser back. */
export async function finishAtIssuer() {
  const answer = new URLSearchParams(location.search);
  if (!answer.has("state")) return;
  const { attempt, state, hash = "" } = JSON.parse(sessionStorage.getItem(attemptName) ?? "{}");
  sessionStorage.removeItem(attemptName);
  history.replaceState(null, "", location.pathname + hash);
  try {
    if (answer.get("state") !== state) throw new Error("This sign-in was not begun in this tab. Try again.");
    if (answer.has("iss") && answer.get("iss") !== attempt.issuer) throw new Error("The answer is from another issuer than the one that was asked.");
    if (answer.has("error")) throw new Error(`The issuer refused: ${answer.get("error_description") ?? answer.get("error")}`);
    /** @type {Api<"SignedIn">} */
    const signedIn = await post("/v1/session/finish", { ...attempt, code: answer.get("code") });
    keepToken(signedIn.token);
  } catch (error) {
    problem = messageOf(error);
  }
}

/** @param {Event} event */
function useToken(event) {
  const form = new FormData(/** @type {HTMLFormElement} */ (event.target));
  const given = typed(form, "token").trim();
  if (/[^\x20-\x7e]/.test(given)) throw new Error("A token has only ASCII characters. Was something else pasted with it?");
  keepToken(given, form.has("keep") ? localStorage : sessionStorage);
  return page.restart();
}

/** @returns {Promise<View>} */
export async function open() {
  const { name, refusal, takesTokens, issuers = [] } = page.session;
  const lacksRole = name && `${name} may not read letters. That needs the role viewer.`;
  const why = problem || lacksRole || ((token() || !takesTokens) && refusal && messageOf(refusal));
  problem = "";
  keepToken(null);
  const draw = () => h("section.card.sign-in.stack", null,
    h("h1", null, "Sign in"),
    why && h("p.notice.bad", { role: "alert" }, why),
    issuers.map((issuer) => h("button.primary", { onclick: () => beginAtIssuer(issuer) }, `Sign in at ${new URL(issuer).host}`)),
    takesTokens && h("form.stack", { onsubmit: useToken },
      field(issuers.length ? "Or use a token" : "Token", input("token", { type: "password", required: true, autofocus: !issuers.length, autocomplete: "current-password" }),
        "REDRIVE_TOKEN, or one from the config file."),
      checkbox("keep", "Stay signed in on this device"),
      h("button", { class: !issuers.length && "primary" }, "Sign in")));
  return { title: "Sign in", draw };
}
