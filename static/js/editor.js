// The manifest editor: line numbers, examples, files, and a draft that survives a reload.
const form = document.getElementById("new-job");

function setUp({ manifest, file }) {
  const gutter = form.querySelector(".editor pre");
  const draft = `draft:${form.dataset.draft}`;

  function changed() {
    gutter.textContent = Array.from(manifest.value.split("\n"), (_, index) => index + 1).join("\n");
    if (manifest.value.length <= 2 ** 20) sessionStorage.setItem(draft, manifest.value);
  }

  // As if typed, so that undo brings back what was there.
  function replaceText(text) {
    manifest.select();
    manifest.focus();
    if (text.length < 50000) document.execCommand("insertText", false, text);
    else manifest.value = text; // Typing that much takes seconds.
    manifest.setSelectionRange(0, 0);
    manifest.scrollTo(0, 0);
    changed();
  }

  function selectLine(number) {
    const lines = manifest.value.split("\n");
    const start = lines.slice(0, number - 1).reduce((length, line) => length + line.length + 1, 0);
    manifest.focus();
    manifest.setSelectionRange(start, start + (lines[number - 1]?.length ?? 0));
    manifest.scrollTop = (number - 5) * parseFloat(getComputedStyle(manifest).lineHeight);
  }

  manifest.value ||= sessionStorage.getItem(draft) ?? "";
  changed();
  manifest.addEventListener("input", changed);
  manifest.addEventListener("scroll", () => (gutter.scrollTop = manifest.scrollTop));
  file.addEventListener("change", () => document.getElementById("load").click());
  form.addEventListener("click", ({ target: { dataset } }) => {
    if (dataset.example) replaceText(dataset.example);
    if (dataset.line) selectLine(Number(dataset.line));
  });
  form.addEventListener("htmx:beforeOnLoad", ({ detail }) => {
    file.value = "";
    if (detail.xhr.getResponseHeader("HX-Redirect")) sessionStorage.removeItem(draft);
  });
  form.addEventListener("htmx:afterSwap", () => {
    const loaded = document.getElementById("loaded");
    if (loaded) replaceText(loaded.value);
    document.getElementById("feedback").scrollIntoView({ block: "nearest" });
  });
}

if (form) setUp(form.elements);
