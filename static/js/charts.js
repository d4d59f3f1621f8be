// Saves a chart as a picture on white, for a report.
const WIDTH = 2200;

async function save(svg) {
  const { width, height } = svg.viewBox.baseVal;
  const picture = new Image();
  picture.src = `data:image/svg+xml,${encodeURIComponent(new XMLSerializer().serializeToString(svg))}`;
  await picture.decode();
  const canvas = Object.assign(document.createElement("canvas"), { width: WIDTH, height: (WIDTH * height) / width });
  const pen = canvas.getContext("2d");
  pen.fillStyle = "#fff";
  pen.fillRect(0, 0, canvas.width, canvas.height);
  pen.drawImage(picture, 0, 0, canvas.width, canvas.height);
  const download = `${svg.querySelector("text").textContent}.png`;
  Object.assign(document.createElement("a"), { href: canvas.toDataURL(), download }).click();
}

addEventListener("click", ({ target }) => {
  if (target.matches("[data-save-chart]")) save(target.parentNode.querySelector("svg"));
});

// Where a chart has to scroll, the latest days matter most.
document.querySelector(".scroll:has(> .wide-chart)")?.scrollTo(WIDTH, 0);
