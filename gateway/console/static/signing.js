import { json, session } from "./api.js";
import { button, h, show } from "./dom.js";
import { labelled } from "./inputs.js";
import { failure } from "./outputs.js";

export const whoIs = (key) => json({ path: "/v1/keys/me" }, { key });
export const brand = () => h(".brand", h("img", { src: "console/logo.svg", alt: "" }), "Quartet");
/** In a tab of its own, so that what was typed stays. */
export const reference = () => h("a", { href: "docs", target: "_blank" }, "API reference");

function keyForm(title, hint, refusal, onAccepted) {
  const key = h("input", { type: "password", required: true, pattern: "\\s*[!-~]+\\s*", autocomplete: "off", autofocus: true });
  const [message, enter] = [h("div", refusal && failure(refusal)), h("button.primary", "Sign in")];
  async function onsubmit(event) {
    event.preventDefault();
    if (enter.ariaDisabled) return;
    enter.ariaDisabled = "true";
    try {
      const given = key.value.trim();
      const caller = await whoIs(given);
      session.open(given);
      await onAccepted(caller);
    } catch (error) {
      show(message, failure(error));
    }
    enter.ariaDisabled = null;
  }
  return h("form.card", { onsubmit }, h("h1", title), labelled("API key", key, hint), message, enter);
}

export function signIn(start, refusal) {
  const form = keyForm("Sign in", "Quartet printed it on its first start. It is kept only in this tab.", refusal, start);
  show(document.body, h("main.sign-in", brand(), form, reference()));
  form.elements[0].focus();
}

let renewal;

/** Covers the page, which keeps its content, until there is a key that works. */
export function renewKey(refusal) {
  renewal ??= new Promise((resolve) => {
    function accept() {
      dialog.remove();
      renewal = undefined;
      resolve();
    }
    const form = keyForm("Sign in again", "What you entered is still here, and goes on with the new key.", refusal, accept);
    const content = h(".sign-in", form, button(".link", "Sign out", session.close));
    // Escape closes any dialog.
    const dialog = h("dialog.cover", { "aria-label": "Sign in again", onclose: () => dialog.showModal() }, content);
    document.body.append(dialog);
    dialog.showModal();
  });
  return renewal;
}
