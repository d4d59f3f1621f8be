// Short messages in a corner. Good news fades; anything else stays until it is clicked.
const toasts = document.getElementById("toasts");

export function toast(text, tone = "success") {
  if ([...toasts.children].some((shown) => shown.textContent === text)) return;
  const element = Object.assign(document.createElement("p"), { className: `toast ${tone}`, textContent: text });
  toasts.append(element);
  fade(element);
}

function fade(element) {
  if (element.matches(".success")) setTimeout(() => element.remove(), 6000);
}

[...toasts.children].forEach(fade);
toasts.addEventListener("click", (event) => event.target.closest(".toast")?.remove());
