import "./requests.js";
import "./actions.js";
import "./keys.js";
import "./live.js";
import "./search.js";
import "./times.js";
import { toast } from "./toasts.js";

const menu = document.querySelector(".menu");

// A cell that is cut short gives its whole text on hover.
addEventListener("mouseover", ({ target }) => {
  if (target.matches("td") && target.scrollWidth > target.clientWidth) target.title = target.textContent;
});

async function copyText(text) {
  try {
    await navigator.clipboard.writeText(text); // Browsers offer it only over HTTPS and on localhost.
    toast("Copied.");
  } catch {
    toast("The browser would not copy it. Select the text and copy it yourself.", "warning");
  }
}

addEventListener("click", (event) => {
  if (!menu.contains(event.target)) menu.open = false;
  const { confirm: question, copy } = event.target.dataset;
  if (question && !confirm(question)) event.preventDefault();
  if (copy) copyText(copy);
});

addEventListener("keydown", ({ key }) => {
  if (key === "Escape") menu.open = false;
});
