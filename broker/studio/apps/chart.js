// What the charts share. They are drawn in real pixels, so that their text keeps its size in a narrow chat.

// The widest that a character of a 12-pixel label is on average.
const CHARACTER_WIDTH = 7.5;
const PLOT_HEIGHT = 190;

// A chart that `draw(width)` fills, and fills again when the width changes.
function chart(description, height, draw) {
  const picture = svg("svg", { class: "chart", role: "img", "aria-label": description, width: "100%", height });
  new ResizeObserver(([entry]) => {
    if (entry.contentRect.width) picture.replaceChildren(...draw(entry.contentRect.width).flat());
  }).observe(picture);
  return picture;
}

function label(text, x, y, anchor, kind = "") {
  return svg("text", { x, y, "text-anchor": anchor, "dominant-baseline": "middle", class: kind }, String(text));
}

function shortened(text, length) {
  const characters = [...String(text)];
  return characters.length > length ? `${characters.slice(0, length - 1).join("")}…` : String(text);
}

// Round values that span zero and all of the values, in about four steps.
function ticksFor(values, smallestStep) {
  const [low, high] = [Math.min(0, ...values), Math.max(smallestStep, ...values)];
  const rough = Math.max((high - low) / 5, smallestStep);
  const step = [1, 2, 5, 10].map((n) => n * 10 ** Math.floor(Math.log10(rough))).find((n) => n >= rough);
  const first = Math.floor(low / step);
  return Array.from({ length: Math.ceil(high / step) - first + 1 }, (_, index) => (first + index) * step);
}

// A chart over weeks. `marks` gets `x(index)`, `y(value)` and the width of a week.
function weekChart({ description, weeks, values, format, smallestStep, marks }) {
  const ticks = ticksFor(values, smallestStep);
  const names = weeks.map((week) => shortened(week, 12));
  const widest = (texts) => CHARACTER_WIDTH * Math.max(...texts.map((text) => text.length));
  const [top, left] = [16, widest(ticks.map(format)) + 8];
  const y = (value) => top + (PLOT_HEIGHT * (ticks.at(-1) - value)) / (ticks.at(-1) - ticks[0]);
  return chart(description, top + PLOT_HEIGHT + 24, (width) => {
    // The last week's name must end inside the picture.
    const right = Math.max(0, (widest(names) - (width - left) / weeks.length) / 2);
    const slot = (width - left - right) / weeks.length;
    const x = (index) => left + slot * (index + 0.5);
    const every = Math.ceil((widest(names) + 8) / slot);
    const isNamed = (index) => (weeks.length - 1 - index) % every === 0 && x(index) >= widest(names) / 2;
    return [
      ticks.map((tick) => svg("line", { class: "grid", x1: left, x2: width, y1: y(tick), y2: y(tick) })),
      ticks.map((tick) => label(format(tick), left - 8, y(tick), "end")),
      names.flatMap((name, index) => (isNamed(index) ? label(name, x(index), top + PLOT_HEIGHT + 15, "middle") : [])),
      marks(x, y, slot),
    ];
  });
}
