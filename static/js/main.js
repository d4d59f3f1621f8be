import "./requests.js";
import "./actions.js";
import "./editor.js";
import "./live.js";
import "./log.js";
import "./times.js";

const menu = document.querySelector(".menu");

addEventListener("click", (event) => {
  if (!menu.contains(event.target)) menu.open = false;
});

addEventListener("keydown", (event) => {
  const search = document.querySelector("input[type=search]");
  if (event.key === "Escape") menu.open = false;
  if (event.key === "/" && search && !event.target.matches("input:not([type=checkbox]), textarea")) {
    event.preventDefault();
    search.select();
  }
});
