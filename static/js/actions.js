// Selecting rows, and the dialog that confirms an action.
import { toast } from "./toasts.js";

const dialog = document.getElementById("dialog");
const boxes = () => [...document.querySelectorAll("#rows input[type=checkbox]")];
let isBulk = false;
let askedFrom;

function ask(form, values) {
  askedFrom = document.activeElement.closest("tr");
  htmx.ajax("GET", `${form.getAttribute("action")}?${new URLSearchParams(values)}`, { source: dialog, target: dialog });
}

function countSelected() {
  const all = document.getElementById("select-all");
  if (!all) return;
  const ticked = boxes().filter((box) => box.checked);
  const selected = ticked.length;
  const compare = document.getElementById("compare");
  compare.hidden = selected !== 2;
  // The list is newest first, and a comparison reads from the older run to the newer.
  if (selected === 2) compare.search = new URLSearchParams(ticked.reverse().map((box) => ["uid", box.value]));
  document.getElementById("selected").textContent = selected;
  all.checked = selected > 0 && selected === boxes().length;
  all.indeterminate = selected > 0 && !all.checked;
}

function selectAll(checked) {
  for (const box of boxes()) box.checked = checked;
  countSelected();
}

addEventListener("change", ({ target }) => (target.id === "select-all" ? selectAll(target.checked) : countSelected()));
addEventListener("live:changed", countSelected);

addEventListener("submit", (event) => {
  if (!event.target.matches("[data-dialog]")) return;
  event.preventDefault();
  isBulk = true;
  ask(event.target, new FormData(event.target, event.submitter));
});

addEventListener("click", (event) => {
  const { target } = event;
  if (target.matches("#rows button[type=button]")) {
    isBulk = false;
    ask(target.form, { do: target.value, uid: target.closest("tr").querySelector("[name=uid]").value });
  } else if (target.matches("dialog [data-close]")) {
    event.preventDefault();
    dialog.close();
  }
});

dialog.addEventListener("htmx:afterSwap", ({ detail }) => {
  if (detail.requestConfig.verb === "post" && isBulk) selectAll(false);
  const done = dialog.querySelector(".toast");
  if (done) {
    dialog.close();
    toast(done.textContent);
  } else if (!dialog.open) {
    dialog.showModal();
  }
});

// An action replaces its own button, and the keyboard must not lose its place in the list.
function keepPlace() {
  if (!askedFrom || dialog.open || !document.activeElement.matches("body, #dialog *")) return;
  askedFrom.querySelector("a")?.focus({ preventScroll: true });
  askedFrom = null;
}

addEventListener("live:changed", keepPlace);
dialog.addEventListener("close", keepPlace);
