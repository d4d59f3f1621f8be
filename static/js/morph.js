// Changes an element in place until it equals another, so that focus, ticks in boxes and selected text survive.
export function morph(shown, wanted) {
  if (shown.nodeName !== wanted.nodeName) return shown.replaceWith(wanted);
  if (shown.nodeType !== Node.ELEMENT_NODE) {
    if (shown.nodeValue !== wanted.nodeValue) shown.nodeValue = wanted.nodeValue;
    return;
  }
  // Focus must not stay on a button that has come to do something else.
  if (shown.nodeName === "BUTTON" && shown.value !== wanted.value) return shown.replaceWith(wanted);
  for (const { name } of [...shown.attributes]) if (!wanted.hasAttribute(name) && name !== "open") shown.removeAttribute(name);
  for (const { name, value } of wanted.attributes) if (shown.getAttribute(name) !== value) shown.setAttribute(name, value);
  if (shown.nodeName === "TIME") return; // Its words are the browser's own.
  const [have, want] = [[...shown.childNodes], [...wanted.childNodes]];
  want.forEach((node, index) => (have[index] ? morph(have[index], node) : shown.append(node)));
  have.slice(want.length).forEach((node) => node.remove());
}
