// What becomes of a request that htmx sent, when it does not simply succeed.
import { toast } from "./toasts.js";

const FROM_A_PROXY = [502, 503, 504]; // No page of ours answers so.
const PATIENCE_MS = 120000;

addEventListener("htmx:configRequest", ({ detail }) => {
  if (detail.elt.closest("dialog")) detail.timeout = PATIENCE_MS;
  if (detail.verb !== "get") return;
  for (const [name, value] of [...detail.formData]) if (value === "") detail.formData.delete(name);
});

addEventListener("htmx:beforeSwap", ({ detail }) => {
  const { xhr, requestConfig } = detail;
  const isWholePage = xhr.responseText.startsWith("<!doctype");
  if (new URL(xhr.responseURL).pathname === `${document.documentElement.dataset.root}login/`) {
    detail.shouldSwap = false;
    location.reload(); // Leads to the sign-in, and back. The editor keeps its draft meanwhile.
  } else if (FROM_A_PROXY.includes(xhr.status)) {
    unanswered(requestConfig);
  } else if (detail.isError && isWholePage) {
    const page = new DOMParser().parseFromString(xhr.responseText, "text/html");
    const words = [...page.querySelectorAll(".notice.error, .alone h1, .alone h1 + p")];
    complain(requestConfig.elt, words.map((each) => each.textContent).join(": "));
  } else if (detail.isError && xhr.getResponseHeader("Content-Type") === "application/json") {
    complain(requestConfig.elt, JSON.parse(xhr.responseText).detail);
  } else if (detail.isError) {
    detail.shouldSwap = true; // A fragment that explains the refusal.
    detail.isError = false;
  }
});

addEventListener("htmx:sendError", ({ detail }) => unanswered(detail.requestConfig));
addEventListener("htmx:timeout", ({ detail }) => unanswered(detail.requestConfig));

function unanswered({ elt, verb }) {
  const form = elt.closest("dialog[open] form");
  if (form) {
    // It stays open with its one-time key, so that trying again cannot do the thing twice.
    const notice = form.querySelector("[data-unanswered]") ?? form.insertBefore(document.createElement("p"), form.querySelector(".buttons"));
    Object.assign(notice, { className: "notice error", role: "alert", textContent: "Runyard did not answer, so this may or may not have been done. It is safe to try again." });
    notice.dataset.unanswered = "";
    setTimeout(() => form.querySelector("#confirm").focus()); // It lost the focus while it was disabled.
    return;
  }
  const unsure = verb === "post" ? " Check whether it took effect before trying again." : "";
  complain(elt, `Runyard did not answer.${unsure}`);
}

function complain(source, text) {
  if (source.matches("[data-refresh]")) return;
  document.getElementById("dialog").close(); // It would cover the message.
  toast(text, "error");
}
