const { pictures, summary } = data;
const now = { place: 0, selected: null, playingSince: null, request: 0 };
const video = new Video(byId("video"), select);
const space = new Space(byId("space"), select);
const timeline = new Timeline(select, (frame) => {
  pause();
  show(
    Math.max(
      0,
      pictures.findLastIndex((picture) => picture.frame <= frame),
    ),
  );
});

async function show(place = now.place) {
  now.place = place;
  const [picture, request] = [pictures[place], ++now.request];
  const image = make("img", { src: `data:image/jpeg;base64,${picture.jpeg}` });
  await image.decode();
  if (request !== now.request) return;
  const layers = Object.fromEntries(["masks", "poses", "names"].map((layer) => [layer, byId(layer).checked]));
  video.draw(picture, image, now.selected, layers);
  space.draw(picture, now.selected);
  timeline.show(picture.frame);
  byId("scrub").value = place;
  byId("clock").textContent = `frame ${picture.frame} · ${picture.time.toFixed(2)} s`;
  byId("scrub").setAttribute("aria-valuetext", byId("clock").textContent);
  byId("details").replaceChildren(...describe(picture));
}

function describe({ objects }) {
  const object = objects.find(({ id }) => id === now.selected);
  if (!object) {
    const hint =
      now.selected === null
        ? "Select an object in the video, in the 3-D view or below."
        : `Object ${now.selected} is not in this frame.`;
    return [make("span", { class: "faint" }, hint)];
  }
  const facts = [
    object.state,
    object.held && "held",
    object.touching.length > 0 && `touching ${object.touching.join(", ")}`,
    object.name && `named with ${percent(object.name[1])}`,
    `confidence ${object.confidence.toFixed(2)}`,
    object.fit !== null && `fits to ${(1000 * object.fit).toFixed(1)} mm`,
    centimetres(object.size),
    `at ${column(object.pose, 3)
      .map((metres) => metres.toFixed(3))
      .join(", ")} m in the camera`,
  ];
  return [swatch(colourOf(object.id)), make("strong", {}, labelOf(object)), `: ${facts.filter(Boolean).join(" · ")}`];
}

function select(id) {
  now.selected = id === now.selected ? null : id;
  timeline.highlight(now.selected);
  show();
}

function pause() {
  now.playingSince = null;
  byId("play").textContent = "Play";
}

async function playOrPause() {
  if (now.playingSince !== null) return pause();
  const since = performance.now();
  now.playingSince = since;
  byId("play").textContent = "Pause";
  const start = now.place + 1 < pictures.length ? now.place : 0;
  // A long run has few pictures a second, and plays faster than it happened.
  const speed = Math.max(1, (4 * pictures.at(-1).time) / pictures.length);
  await show(start);
  while (now.playingSince === since && now.place + 1 < pictures.length) {
    const time = pictures[start].time + (speed * (performance.now() - since)) / 1000;
    const place = pictures.findLastIndex((picture) => picture.time <= time);
    if (place !== now.place) await show(place);
    await new Promise(requestAnimationFrame);
  }
  if (now.playingSince === since) pause();
}

function objectRow({ id, name, size, first_frame, frames_tracked, state, merged_into, split_from, area, coverage }) {
  const cells = [
    [swatch(colourOf(id)), labelOf({ id, name: name && [name] })],
    centimetres(size),
    `${first_frame}${split_from ? `, split from ${split_from}` : ""}`,
    percent(frames_tracked / (summary.frames - first_frame)),
    merged_into ? `part of ${merged_into}` : state,
    area === null ? "" : `${Math.round(1e4 * area)} cm², ${percent(coverage)}`,
  ];
  return make(
    "tr",
    {},
    cells.map((cell) => make("td", {}, cell)),
  );
}

showHeading(
  data.title || "Tracking",
  `${counted(summary.objects.length, "object")} in ${counted(summary.frames, "frame")}, ${summary.mean_compute_ms.toFixed(1)} ms of tracking a frame`,
);
showSummary(summary, { "world frame": summary.world_frame, "camera frame": summary.camera_frame });
byId("objects").append(...summary.objects.map(objectRow));
byId("sampling").textContent =
  `${pictures.length.toLocaleString("en")} of ${counted(summary.frames, "frame")} are kept as pictures.`;
byId("scrub").max = pictures.length - 1;
byId("scrub").addEventListener("input", ({ target }) => {
  pause();
  show(+target.value);
});
byId("play").addEventListener("click", playOrPause);
byId("layers").addEventListener("change", () => show());
addEventListener("resize", () => show());
addEventListener("keydown", (event) => {
  if (event.key === "Escape") select(null);
  if (event.key !== " " || event.target.matches("button, [type=checkbox]")) return;
  event.preventDefault();
  playOrPause();
});
select(null);
