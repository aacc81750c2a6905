const { objects, ring } = data;
const shown = [...new Set(ring.map(({ object }) => object))];
const colourOf = (object) => hue(shown.indexOf(object), shown.length);

/** Where some of the tried views lie, in words. */
function whereabouts(bearings, tried) {
  if (bearings.length >= 0.9 * tried) return "from nearly everywhere";
  const azimuths = bearings
    .filter(({ elevation_deg }) => Math.abs(elevation_deg) < 65)
    .map(({ azimuth_deg }) => Math.round(azimuth_deg));
  azimuths.sort((a, b) => a - b);
  // An arc ends at each gap of more than 45 degrees.
  const gapAfter = (at) => (at + 1 < azimuths.length ? azimuths[at + 1] : azimuths[0] + 360) - azimuths[at];
  const ends = [...azimuths.keys()].filter((at) => gapAfter(at) > 45);
  const arcs = ends.map((end, at) =>
    [...new Set([azimuths[(ends.at(at - 1) + 1) % azimuths.length], azimuths[end]])].join(" to "),
  );
  const elevations = bearings.map(({ elevation_deg }) => Math.round(elevation_deg));
  const heights = [...new Set([Math.min(...elevations), Math.max(...elevations)])].join(" to ");
  return `at elevation ${heights}°, ${arcs.length > 0 ? `azimuth ${arcs.join("°, ")}°` : "all round"}`;
}

function confusions() {
  const pairs = objects.flatMap(({ name, trials }) =>
    [...new Set(trials.flatMap(([, rivals]) => rivals))].map((rival) => {
      const bearings = trials.filter(([, rivals]) => rivals.includes(rival)).map(([bearing]) => bearing);
      return { name, rival: objects[rival].name, bearings, tried: trials.length };
    }),
  );
  pairs.sort((a, b) => b.bearings.length / b.tried - a.bearings.length / a.tried);
  const item = ({ name, rival, bearings, tried }) =>
    make(
      "li",
      {},
      make("strong", {}, name),
      " looks like ",
      make("strong", {}, rival),
      ` in ${bearings.length} of ${counted(tried, "view")}: ${whereabouts(bearings, tried)}.`,
    );
  return pairs.length > 0 ? pairs.map(item) : [make("li", {}, "No tried view of one object fits another.")];
}

function drawMatrix() {
  const [count, band] = [ring.length, ring.length / 50];
  byId("matrix").setAttribute("viewBox", `${-1.5 * band} ${-1.5 * band} ${count + 1.5 * band} ${count + 1.5 * band}`);
  byId("matrix").append(make("image", { href: data.confusion, width: count, height: count }));
  for (const object of shown) {
    const [from, to] = [
      ring.findIndex((view) => view.object === object),
      ring.findLastIndex((view) => view.object === object) + 1,
    ];
    const bands = make("path", {
      class: "mark",
      d: `M${from} ${-1.5 * band}H${to}v${band}H${from}zM${-1.5 * band} ${from}V${to}h${band}V${from}z`,
    });
    const rules = make("path", { class: "rule", d: `M0 ${from}h${count}V${to}H0zM${from} 0v${count}H${to}V0z` });
    byId("matrix").append(
      make(
        "g",
        { style: tinted(colourOf(object)), "data-id": object },
        make("title", {}, objects[object].name),
        bands,
        rules,
      ),
    );
  }
}

function drawIsomap() {
  const spans = [0, 1].map((axis) => [Math.min, Math.max].map((end) => end(...ring.map(({ place }) => place[axis]))));
  const side = largest(spans.map(([low, high]) => high - low)) || 1;
  const placeOf = ({ place }) => spans.map(([low, high], axis) => 50 + (100 * (place[axis] - (low + high) / 2)) / side);
  byId("isomap").append(make("rect", { class: "rule", x: -2, y: -2, width: 104, height: 104 }));
  for (const object of shown) {
    const views = ring.filter((view) => view.object === object);
    const isClosed = views[0].bearing.azimuth_deg + 360 - views.at(-1).bearing.azimuth_deg < 45;
    const dots = views.map((view) => {
      const [cx, cy] = placeOf(view);
      return make(
        "circle",
        { class: "mark", cx, cy, r: 0.6 },
        make("title", {}, `${objects[object].name} from azimuth ${view.bearing.azimuth_deg.toFixed(0)}°`),
      );
    });
    const line = make("path", { class: "curve", opacity: 0.5, d: trace(views.map(placeOf)) + (isClosed ? "z" : "") });
    byId("isomap").append(make("g", { style: tinted(colourOf(object)), "data-id": object }, line, dots));
  }
}

function key(object) {
  const button = make(
    "button",
    { type: "button", "aria-pressed": false },
    swatch(colourOf(object)),
    objects[object].name,
  );
  button.addEventListener("click", () => {
    const isOn = button.ariaPressed === "false";
    for (const other of byId("keys").children) other.ariaPressed = isOn && other === button;
    for (const part of document.querySelectorAll("[data-id]"))
      part.classList.toggle("dim", isOn && +part.dataset.id !== object);
  });
  return button;
}

function card({ name, size, views, thumbnails }) {
  const images = thumbnails.map((src) => make("img", { src, alt: `A view of ${name}` }));
  const facts = make("figcaption", {}, `${centimetres(size)}, ${counted(views, "view")}`);
  return make("figure", {}, make("h3", {}, name), make("div", { class: "pictures" }, images), facts);
}

showHeading(data.title, `A library of ${counted(objects.length, "object")}`);
const which = shown.length < objects.length ? `the ${shown.length} objects that are confused most` : "each object";
byId("shown").textContent =
  `The published descriptor, which knows neither size nor colour, on a ring of views round ${which}.`;
for (const item of confusions()) byId("confusions").append(item);
byId("keys").append(...shown.map(key));
byId("objects").append(...objects.map(card));
drawMatrix();
drawIsomap();
