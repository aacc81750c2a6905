const data = JSON.parse(document.getElementById("data").textContent);
const byId = (id) => document.getElementById(id);

/** An element. Strings among `children` become text nodes, so nothing in the data is ever markup. */
function make(tag, attributes = {}, ...children) {
  const isSvg = ["svg", "g", "path", "rect", "circle", "line", "text", "title", "image"].includes(tag);
  const element = isSvg ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children.flat().filter((child) => child != null));
  return element;
}

const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
const percent = (share) => `${(100 * share).toFixed(share > 0.99 && share < 0.9995 ? 1 : 0)}%`;
const centimetres = (size) => `${size.map((side) => (100 * side).toFixed(1)).join(" × ")} cm`;
const tinted = (colour) => `--own: ${colour}`;
const swatch = (colour) => make("span", { class: "swatch", style: tinted(colour) });
const largest = (numbers) => numbers.reduce((most, number) => Math.max(most, number ?? 0), 0);

/** Colours for a few named things, as far apart in hue as their number allows. */
const hue = (place, count) => `oklch(${place % 2 ? 0.84 : 0.72} 0.17 ${(240 + (360 * place) / count) % 360})`;

/** A path through points, with a gap wherever a point is missing. A lone point shows as a dot. */
function trace(points) {
  const step = ([x, y], at) =>
    `${points[at - 1] ? "L" : "M"}${+x.toFixed(3)} ${+y.toFixed(3)}${points[at - 1] ? "" : "h0"}`;
  return points.map((point, at) => (point ? step(point, at) : "")).join("");
}

/** Curves over [0, `width`], each with `points` and its own `attributes`. The top is `most`, or a round number. */
function plot(title, curves, width, ends, most) {
  const peak = largest(curves.map(({ points }) => largest(points.map((point) => point?.[1])))) || 1;
  const unit = 10 ** Math.floor(Math.log10(peak));
  const top = most ?? +(Math.ceil(peak / unit) * unit).toPrecision(2);
  const paths = curves.map(({ points, attributes }) => {
    const d = trace(points.map((point) => point && [point[0], 100 * (1 - point[1] / top)]));
    return make("path", { class: "curve", d, ...attributes });
  });
  const frame = make("path", { class: "rule", d: `M0 0H${width}M0 50H${width}M0 100H${width}` });
  const box = { viewBox: `0 0 ${width} 100`, preserveAspectRatio: "none", role: "img", "aria-label": title };
  const scale = (kind, labels) =>
    make(
      "div",
      { class: `scale ${kind}` },
      labels.map((label) => make("span", {}, `${label}`)),
    );
  const chart = make(
    "div",
    { class: "plot" },
    scale("up", [top, 0]),
    make("svg", box, frame, paths),
    scale("along", ends),
  );
  return make("figure", {}, make("h3", {}, title), chart);
}

function showHeading(title, line) {
  document.title = `${title} · keepsight`;
  byId("title").textContent = title;
  byId("line").textContent = line;
}

/** The warnings and settings of a `summary.json`, with more `facts` beside the settings. */
function showSummary({ stopped_by, warnings, settings }, facts = {}) {
  const all = [...(stopped_by ? [`The run ended early: ${stopped_by}`] : []), ...warnings];
  byId("warnings").hidden = all.length === 0;
  byId("warnings").append(...all.map((warning) => make("li", {}, warning)));
  for (const [name, value] of Object.entries({ ...settings, ...facts })) {
    const text = typeof value === "string" ? value : JSON.stringify(value ?? undefined);
    byId("settings").append(make("dt", {}, name), make("dd", {}, text ?? "none"));
  }
}
