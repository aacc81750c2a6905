// A cell holds an object's worst state, held, touching, fitting distance, confidence and probability over one bin.

/** Each kind of stretch, with its top and height in a lane. Shape tells them apart, as well as shade. */
const STRETCHES = [
  ["tracked", (cell) => cell[0] === 0, 1, 16],
  ["occluded", (cell) => cell[0] === 1, 4, 10],
  ["lost", (cell) => cell[0] === 2, 8, 2],
  ["held", (cell) => cell[1], 19, 4],
  ["touching", (cell) => cell[2], 25, 3],
];

/** Lanes of each object's state, and plots, all along the run's frames. */
class Timeline {
  constructor(select, seek) {
    const { objects, frames } = data.summary;
    const cells = new Map(objects.map(({ id }) => [id, []]));
    for (const bin of data.bins) for (const [id, cell] of Object.entries(bin.cells)) cells.get(+id).push([bin, cell]);

    byId("lanes").append(...objects.map((object) => Timeline.lane(object, cells.get(object.id), select)));
    for (const [kind, , y, height] of STRETCHES) {
      const sample = make("rect", { class: `mark ${kind}`, y: y + 2, width: 22, height });
      byId("keys").append(make("span", {}, make("svg", { class: "key", "aria-hidden": true }, sample), kind));
    }

    const middle = (bin) => bin.frame + bin.frames / 2;
    const ofObjects = (field, factor) =>
      objects.map(({ id }) => ({
        points: cells.get(id).map(([bin, cell]) => (cell[field] === null ? null : [middle(bin), factor * cell[field]])),
        attributes: { style: tinted(colourOf(id)), "data-id": id },
      }));
    const ofTime = (key, attributes) => ({ points: data.bins.map((bin) => [middle(bin), bin[key]]), attributes });
    const isBinned = data.bins[0].frames > 1;
    const times = [...(isBinned ? [ofTime("peak", { class: "curve dim" })] : []), ofTime("ms", {})];
    const ends = ["frame 0", frames - 1];
    const isNamed = data.bins.some((bin) => Object.values(bin.cells).some((cell) => cell[5] !== null));
    byId("plots").append(
      plot("Fitting distance, mm", ofObjects(3, 1000), frames, ends),
      plot("Confidence", ofObjects(4, 1), frames, ends, 1),
      plot(`Identity probability${isNamed ? "" : " (nothing was named)"}`, ofObjects(5, 1), frames, ends, 1),
      plot(`Time a frame, ms${isBinned ? " (mean and peak)" : ""}`, times, frames, ends),
    );
    byId("binning").textContent = isBinned ? `Each step is the worst of ${data.bins[0].frames} frames.` : "";

    this.heads = [...document.querySelectorAll("#lanes svg, #plots svg")].map((chart) => {
      const follow = ({ buttons, clientX }) => {
        const { left, width } = chart.getBoundingClientRect();
        if (buttons) seek(((clientX - left) / width) * frames);
      };
      for (const type of ["pointerdown", "pointermove"]) chart.addEventListener(type, follow);
      chart.classList.add("seekable");
      return chart.appendChild(make("line", { class: "playhead", y2: "100%" }));
    });
  }

  static lane({ id, name, frames_tracked }, cells, select) {
    const stretches = STRETCHES.map(([kind, holds, y, height]) => {
      const spans = [];
      for (const [{ frame, frames }] of cells.filter(([, cell]) => holds(cell))) {
        if (spans.at(-1)?.[1] === frame) spans.at(-1)[1] += frames;
        else spans.push([frame, frame + frames]);
      }
      return make("path", {
        class: `mark ${kind}`,
        d: spans.map(([from, to]) => `M${from} ${y}H${to}v${height}H${from}z`).join(""),
      });
    });
    const text = labelOf({ id, name: name && [name] });
    const button = make("button", { type: "button", "data-object": id, title: text }, swatch(colourOf(id)), text);
    button.addEventListener("click", () => select(id));
    const label = `Object ${id} is tracked in ${counted(frames_tracked, "frame")}`;
    const box = {
      viewBox: `0 0 ${data.summary.frames} 28`,
      preserveAspectRatio: "none",
      role: "img",
      "aria-label": label,
    };
    return make(
      "div",
      { class: "lane", style: tinted(colourOf(id)) },
      button,
      make("svg", { ...box, "data-id": id }, stretches),
    );
  }

  show(frame) {
    for (const head of this.heads) head.setAttribute("transform", `translate(${frame + 0.5})`);
  }

  highlight(selected) {
    for (const part of document.querySelectorAll("[data-id]"))
      part.classList.toggle("dim", selected !== null && +part.dataset.id !== selected);
    for (const button of document.querySelectorAll("[data-object]"))
      button.setAttribute("aria-pressed", +button.dataset.object === selected);
  }
}
