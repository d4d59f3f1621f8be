// What becomes of a request that htmx sent, when it does not simply succeed.
import { toast } from "./toasts.js";

addEventListener("htmx:configRequest", ({ detail }) => {
  if (detail.verb !== "get") return;
  for (const [name, value] of [...detail.formData]) if (value === "") detail.formData.delete(name);
});

addEventListener("htmx:beforeSwap", ({ detail }) => {
  const { xhr, requestConfig } = detail;
  const isWholePage = xhr.responseText.startsWith("<!doctype");
  if (new URL(xhr.responseURL).pathname === `${document.documentElement.dataset.root}login/`) {
    detail.shouldSwap = false;
    location.reload(); // Leads to the sign-in, and back. The editor keeps its draft meanwhile.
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

addEventListener("htmx:sendError", ({ detail }) => {
  const form = detail.elt.closest("dialog[open] form");
  if (form) {
    // It stays open with its one-time key, so that trying again cannot do the thing twice.
    const notice = form.querySelector("[data-unanswered]") ?? form.appendChild(document.createElement("p"));
    Object.assign(notice, { className: "notice error", role: "alert", textContent: "Runyard did not answer. It is safe to try again." });
    notice.dataset.unanswered = "";
    return;
  }
  const unsure = detail.requestConfig.verb === "post" ? " Check whether it took effect before trying again." : "";
  complain(detail.elt, `Runyard did not answer.${unsure}`);
});

function complain(source, text) {
  if (source.matches("[data-refresh]")) return;
  document.getElementById("dialog").close(); // It would cover the message.
  toast(text, "error");
}
