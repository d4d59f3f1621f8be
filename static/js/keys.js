// Working rows and moving between pages by keyboard. parts/keys.html lists the keys.
import { areOn, bind, turn } from "./shortcuts.js";
import { toast } from "./toasts.js";

const ROWS = "#rows > tr, .candidates tr, .usage tbody tr, .briefs li";
const ACTIONS = { s: "suspend", r: "resume", p: "priority", m: "queue", c: "cancel", R: "rerun" };

const linkOf = (row) => row.querySelector("a:not(.state)");
const current = () => document.activeElement.closest(ROWS);
const ticked = () => [...document.querySelectorAll("#rows :checked")];

// The cursor is the focus itself, so Enter, Tab and screen readers need nothing more.
function move(step) {
  const rows = [...document.querySelectorAll(ROWS)].filter(linkOf);
  const row = current() ? rows[rows.indexOf(current()) + step] : rows[0];
  row?.scrollIntoView({ block: "nearest" });
  if (row) linkOf(row).focus();
}

function act(name) {
  const scope = ticked().length ? document.querySelector(".bulk") : (current() ?? document.getElementById("head"));
  if (!scope) return false;
  const button = scope.querySelector(`button[value=${name}]`);
  if (button) button.click();
  else toast("That action is not offered here.");
}

function press(selector, within = document) {
  const element = within?.querySelector(selector);
  return element ? element.click() : false;
}

bind("j", () => move(1));
bind("k", () => move(-1));
// Outside a row the arrows scroll, as ever.
bind("ArrowDown", () => Boolean(current()) && move(1));
bind("ArrowUp", () => Boolean(current()) && move(-1));
bind("x", () => press("[type=checkbox]", current()));
bind("X", () => press("#select-all"));
bind("Escape", () => ticked().length > 0 && ticked().forEach((box) => box.click()));
bind("]", () => press("#pager [rel=next]"));
bind("[", () => press("#pager [rel=prev]"));
for (const [key, name] of Object.entries(ACTIONS)) bind(key, () => act(name));
for (const link of document.querySelectorAll("[data-key]")) bind(link.dataset.key, () => link.click());

addEventListener("keydown", (event) => {
  if (event.isComposing || !event.target.matches("[role=search] [type=search]")) return;
  if (event.key === "Escape") event.target.blur();
  else if (event.key === "ArrowDown" && event.target.closest("main")) move(1);
  else return;
  event.preventDefault(); // Escape would also empty the search.
});

const toggle = document.getElementById("keys-on");
toggle.checked = areOn();
toggle.addEventListener("change", () => turn(toggle.checked));
document.getElementById("show-keys").addEventListener("click", () => document.getElementById("keys").showModal());
