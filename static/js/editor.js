// The manifest editor: line numbers, examples and files.
import { keepDraft } from "./drafts.js";

const form = document.getElementById("new-job");

function setUp({ manifest, file }) {
  const gutter = form.querySelector(".editor pre");

  function changed() {
    gutter.textContent = Array.from(manifest.value.split("\n"), (_, index) => index + 1).join("\n");
  }

  // As if typed, so that undo brings back what was there.
  function replaceText(text) {
    manifest.select();
    manifest.focus();
    if (text.length < 50000) document.execCommand("insertText", false, text);
    else manifest.value = text; // Typing that much takes seconds.
    manifest.setSelectionRange(0, 0);
    manifest.scrollTo(0, 0);
    manifest.dispatchEvent(new Event("input", { bubbles: true }));
  }

  function selectLine(number) {
    const lines = manifest.value.split("\n");
    const start = lines.slice(0, number - 1).reduce((length, line) => length + line.length + 1, 0);
    manifest.focus();
    manifest.setSelectionRange(start, start + (lines[number - 1]?.length ?? 0));
    manifest.scrollTop = (number - 5) * parseFloat(getComputedStyle(manifest).lineHeight);
  }

  keepDraft(form);
  changed();
  manifest.addEventListener("input", changed);
  manifest.addEventListener("scroll", () => (gutter.scrollTop = manifest.scrollTop));
  file.addEventListener("change", () => document.getElementById("load").click());
  form.addEventListener("click", ({ target: { dataset } }) => {
    if (dataset.example) replaceText(dataset.example);
    if (dataset.line) selectLine(Number(dataset.line));
  });
  form.addEventListener("htmx:beforeOnLoad", () => (file.value = ""));
  form.addEventListener("htmx:afterSwap", ({ detail }) => {
    if (detail.requestConfig.elt.matches("[data-refresh]")) return;
    const loaded = document.getElementById("loaded");
    if (loaded) replaceText(loaded.value);
    document.getElementById("feedback").scrollIntoView({ block: "nearest" });
  });
}

if (form) setUp(form.elements);
