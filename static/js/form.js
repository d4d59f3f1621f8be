// The job form shows the parts that the server names, and marks the inputs that it objects to.
import { keepDraft, reveal } from "./drafts.js";

const form = document.getElementById("job-form");

function follow() {
  const parts = document.getElementById("feedback").dataset.parts.split(" ");
  for (const element of form.querySelectorAll("[data-part]")) element.hidden = !parts.includes(element.dataset.part);
  for (const input of form.querySelectorAll("[aria-invalid]")) input.removeAttribute("aria-invalid");
  for (const { dataset } of form.querySelectorAll("[data-input]")) {
    document.getElementById(dataset.input)?.setAttribute("aria-invalid", "true");
  }
}

if (form) {
  keepDraft(form);
  let scrolled = 0;
  const manifest = () => form.querySelector("#preview > pre");
  form.addEventListener("htmx:beforeSwap", () => (scrolled = manifest()?.scrollTop ?? scrolled));
  form.addEventListener("htmx:afterSwap", () => {
    manifest()?.scrollTo(0, scrolled);
    follow();
  });
  document.getElementById("framework").addEventListener("input", () => (document.getElementById("run_as").value = ""));
}

addEventListener("click", ({ target: { dataset } }) => {
  const input = dataset.input && document.getElementById(dataset.input);
  if (!input) return;
  reveal(input);
  input.focus();
});
