import "./requests.js";
import "./actions.js";
import "./editor.js";
import "./form.js";
import "./live.js";
import "./log.js";
import "./times.js";
import "./timing.js";
import { toast } from "./toasts.js";

const menu = document.querySelector(".menu");

addEventListener("click", (event) => {
  if (!menu.contains(event.target)) menu.open = false;
  const { confirm: question, copy } = event.target.dataset;
  if (question && !confirm(question)) event.preventDefault();
  if (copy) navigator.clipboard?.writeText(copy).then(() => toast("Copied."));
});

addEventListener("keydown", (event) => {
  const search = document.querySelector("input[type=search]");
  if (event.key === "Escape") menu.open = false;
  if (event.key === "/" && search && !event.target.matches("input:not([type=checkbox]), textarea")) {
    event.preventDefault();
    search.select();
  }
});
