// Terminal codes as styled runs of text. Codes that move the cursor, set a title or make a link are dropped.
const CODES = /\x1b\[([0-?]*)[ -/]*([@-~]|$)|\x1b\][^\x07\x1b]*(?:\x07|\x1b\\)?|\x1b[()]?.?|[\x00-\x08\x0b-\x1f\x7f]/g;
const SWITCHES = {
  1: { bold: true }, 2: { dim: true }, 3: { italic: true }, 4: { underline: true },
  22: { bold: false, dim: false }, 23: { italic: false }, 24: { underline: false }, 39: { ink: null }, 49: { paper: null },
};

// The runs as [text, classes], and the style that the next line begins with.
export function runsOf(printed, style = {}) {
  const runs = [];
  let from = 0;
  for (const code of printed.matchAll(CODES)) {
    runs.push([printed.slice(from, code.index), classesOf(style)]);
    if (code[2] === "m") style = restyled(style, code[1]);
    from = code.index + code[0].length;
  }
  runs.push([printed.slice(from), classesOf(style)]);
  return [runs.filter(([text]) => text), style];
}

const classesOf = (style) =>
  Object.entries(style).flatMap(([name, value]) => (value === true ? name : Number.isInteger(value) ? `${name}-${value}` : [])).join(" ");

function restyled(style, parameters) {
  const codes = parameters.replaceAll("::", ":").split(/[;:]/).map(Number);
  while (codes.length) {
    const code = codes.shift();
    const layer = { 3: "ink", 9: "ink", 4: "paper", 10: "paper" }[Math.floor(code / 10)];
    if (code === 0) style = {};
    else if (code in SWITCHES) style = { ...style, ...SWITCHES[code] };
    else if (code === 38 || code === 48) style = { ...style, [layer]: codes.shift() === 5 ? indexed(codes.shift()) : nearest(codes.splice(0, 3)) };
    else if (layer && code % 10 < 8) style = { ...style, [layer]: code % 10 };
  }
  return style;
}

// Every colour becomes one of the eight, which are legible in both themes.
function indexed(index) {
  if (index < 16) return index % 8;
  return index > 231 ? 7 : nearest([36, 6, 1].map((step) => Math.floor((index - 16) / step) % 6));
}

const nearest = (rgb) => rgb.reduce((bits, level, place) => bits | ((level > Math.max(...rgb) * 0.6) << place), 0);
