const views = [
  ...data.views,
  ...[data.decided].filter((view) => view && !data.views.some(({ frame }) => frame === view.frame)),
];
views.sort((a, b) => a.frame - b.frame);
const peaks = new Map();
for (const [name, chance] of views.flatMap((view) => view.likeliest))
  peaks.set(name, Math.max(chance, peaks.get(name) ?? 0));
const leaders = [...peaks.keys()].sort((a, b) => peaks.get(b) - peaks.get(a)).slice(0, 6);
const colourOf = (name) => (leaders.includes(name) ? hue(leaders.indexOf(name), leaders.length) : "#999");

function verdict({ best, probability, decision, unknown }) {
  if (best === null) return "No view could be used";
  if (decision === "unknown") return `It is not in the library, with ${percent(unknown)}`;
  return decision === "identified"
    ? `It is ${best}, with ${percent(probability)}`
    : `Undecided: ${best} has ${percent(probability)}`;
}

function beliefPlot() {
  const all = data.last.frame > views.at(-1).frame ? [...views, data.last] : views;
  const curve = (chance, attributes) => ({ points: all.map((view) => [view.frame, chance(view)]), attributes });
  const curves = leaders.map((name) =>
    curve((view) => view.likeliest.find(([other]) => other === name)?.[1] ?? 0, { style: tinted(colourOf(name)) }),
  );
  curves.push(curve((view) => view.unknown, { class: "curve dashed", style: tinted("#999") }));
  const keys = [...leaders.map((name) => [colourOf(name), name]), ["#999", "not in the library"]];
  return [
    plot("Probability after each view", curves, Math.max(1, data.last.frame), ["view 0", data.last.frame], 1),
    make(
      "div",
      { class: "row small" },
      keys.map(([colour, name]) => make("span", {}, swatch(colour), name)),
    ),
  ];
}

function pictures({ seen, stored }) {
  const studies = [["This view", seen], ...(stored ? [["Best stored view", stored]] : [])];
  const image = (kind) => studies.map(([name, study]) => make("img", { src: study[kind], alt: `${name}: ${kind}` }));
  const names = studies.map(([name]) => make("span", { class: "small faint" }, name));
  return make(
    "figure",
    {},
    make("h3", {}, "Picture and heat map"),
    make("div", { class: "pictures" }, image("photo"), image("heat"), names),
  );
}

function profiles({ seen, stored }) {
  const curve = ({ profile }, attributes) => ({
    points: [...profile, profile[0]].map((heat, at) => [at, heat]),
    attributes,
  });
  const curves = [
    curve(seen, {}),
    ...(stored ? [curve(stored, { class: "curve dashed", style: tinted("#f90") })] : []),
  ];
  const figure = plot("Temperature round the boundary", curves, seen.profile.length, ["start", "once round"]);
  figure.append(make("figcaption", {}, "Solid is this view, and dashed the stored one. 1 is the final temperature."));
  return figure;
}

/** Each likely object, with a dot for each direction that the camera may be in. */
function chances({ likeliest, unknown, shown }) {
  const row = (name, chance, ...more) =>
    make("div", { class: "chance" }, make("span", {}, name), make("strong", {}, percent(chance)), more);
  const rows = likeliest.slice(0, 3).map(([name, chance]) => {
    const dots = shown.bearings
      .filter(([other, , share]) => other === name && share > 0.001)
      .map(([, { azimuth_deg, elevation_deg }, share]) => {
        const words = `${percent(share)} from azimuth ${azimuth_deg.toFixed(0)}°, elevation ${elevation_deg.toFixed(0)}°`;
        return make(
          "circle",
          { class: "mark", cx: azimuth_deg, cy: 20 - elevation_deg / 4.5, r: 2 + 9 * Math.sqrt(share), opacity: 0.75 },
          make("title", {}, words),
        );
      });
    const ground = make("path", { class: "rule", d: "M0 0h360v40H0zM0 20h360M90 0v40M180 0v40M270 0v40" });
    const box = {
      viewBox: "0 0 360 40",
      style: tinted(colourOf(name)),
      role: "img",
      "aria-label": `Likely directions round ${name}`,
    };
    return row(name, chance, make("svg", box, ground, dots));
  });
  const key = make("figcaption", {}, "Azimuth runs from 0 to 360° across, and elevation upwards.");
  return make(
    "figure",
    {},
    make("h3", {}, "Belief over objects and angles"),
    rows,
    row("Not in the library", unknown),
    key,
  );
}

/** The object from above, with the camera at the bottom. */
function compass({ frame, next, decision, shown: { spot, eye, next_eye, has_odometry } }) {
  const angleOf = (place) => {
    const [x, y] = [0, 1].map((axis) =>
      place.reduce((sum, value, row) => sum + spot[4 * row + axis] * (value - spot[4 * row + 3]), 0),
    );
    return Math.atan2(y, x);
  };
  const at = (turn, radius = 60) => [radius * Math.sin(turn), radius * Math.cos(turn)];
  const dot = (place, attributes) => {
    const [cx, cy] = at(angleOf(place) - angleOf(eye));
    return make("circle", { cx, cy, ...attributes });
  };
  const earlier = views.filter((view) => has_odometry && view.frame < frame && view.shown?.has_odometry).slice(-40);
  const parts = [
    make("circle", { class: "rule", r: 60 }),
    make("text", { "text-anchor": "middle", y: 4 }, "object"),
    ...earlier.map((view) => dot(view.shown.eye, { r: 3, class: "lost" })),
    dot(eye, { r: 6, class: "held" }),
    make("text", { "text-anchor": "middle", y: 80 }, "camera"),
  ];
  let words = decision === "undecided" ? "No view that can be reached would help." : "None is needed.";
  if (next) {
    const turn = (next[0] * Math.PI) / 180;
    const arc = make("path", { class: "curve next", d: `M0 60A60 60 0 0 ${turn > 0 ? 0 : 1} ${at(turn).join(" ")}` });
    const [x, y] = at(turn, 38);
    parts.push(
      arc,
      dot(next_eye, { r: 7, class: "mark" }),
      make("text", { "text-anchor": "middle", x, y: y + 4 }, "next"),
    );
    const height = Math.abs(next[1]) < 1 ? "" : `, and ${Math.abs(next[1]).toFixed(0)}° ${next[1] > 0 ? "up" : "down"}`;
    words = `Go ${Math.abs(next[0]).toFixed(0)}° ${next[0] < 0 ? "clockwise" : "anticlockwise"} round it${height}.`;
  }
  const drawing = make(
    "svg",
    { class: "compass", viewBox: "-80 -72 160 158", role: "img", "aria-label": words },
    parts,
  );
  return make("figure", {}, make("h3", {}, "Next view, from above"), drawing, make("figcaption", {}, words));
}

showHeading(data.title || "Identification", `${verdict(data.last)}, after ${counted(data.summary.frames, "view")}.`);
showSummary(data.summary, views.length < data.summary.frames ? { "views shown": views.length } : {});
byId("belief").append(...beliefPlot());
for (const view of views) {
  const panels = view.shown ? [pictures(view.shown), profiles(view.shown), chances(view), compass(view)] : [];
  const heading = make("h2", {}, `View ${view.frame}. ${view.skipped ? `Not used: ${view.skipped}` : verdict(view)}`);
  byId("views").append(make("section", { class: "view" }, heading, make("div", { class: "panels" }, panels)));
}
