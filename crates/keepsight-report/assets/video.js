/** The recording, with each object's pixels, box, axes and name. */
class Video {
  constructor(canvas, select) {
    this.canvas = canvas;
    this.masks = document.createElement("canvas");
    canvas.addEventListener("click", ({ offsetX, offsetY }) => {
      const [width, height] = this.size;
      const [x, y] = [(offsetX / canvas.clientWidth) * width, (offsetY / canvas.clientHeight) * height];
      select(this.labels[Math.floor(y) * width + Math.floor(x)] || null);
    });
  }

  draw(picture, image, selected, layers) {
    const [width, height] = picture.size;
    const zoom = Math.max(1, (this.canvas.clientWidth * devicePixelRatio) / width);
    Object.assign(this.canvas, { width: width * zoom, height: height * zoom });
    const context = this.canvas.getContext("2d");
    context.scale(zoom, zoom);
    context.drawImage(image, 0, 0);
    this.paintMasks(picture, selected);
    if (layers.masks) context.drawImage(this.masks, 0, 0);
    // Pixel centres lie at whole coordinates.
    context.translate(0.5, 0.5);
    const pixel = width / this.canvas.clientWidth;
    const present = picture.objects.filter(({ id, state }) => state !== "lost" || id === selected);
    for (const object of present.filter(() => layers.poses))
      this.drawPose(context, picture.lens, object, pixel, object.id === selected);
    for (const object of present.filter(() => layers.names)) {
      const words = [labelOf(object), object.held && "held", object.state !== "tracked" && object.state].filter(
        Boolean,
      );
      caption(
        context,
        picture.lens,
        boxOf(object.pose, object).top,
        words.join(" · "),
        colourOf(object.id),
        12 * pixel,
      );
    }
  }

  paintMasks({ size: [width, height], labels }, selected) {
    const runs = new Uint16Array(bytesOf(labels).buffer);
    const image = new ImageData(width, height);
    const pixels = new Uint32Array(image.data.buffer);
    Object.assign(this, { size: [width, height], labels: new Uint16Array(width * height) });
    for (let run = 0, at = 0; run < runs.length; at += runs[run + 1], run += 2) {
      const id = runs[run];
      if (!rgbOf.has(id)) continue;
      const alpha = selected === null ? 100 : id === selected ? 140 : 35;
      pixels.fill(new Uint32Array(Uint8Array.of(...rgbOf.get(id), alpha).buffer)[0], at, at + runs[run + 1]);
      this.labels.fill(id, at, at + runs[run + 1]);
    }
    Object.assign(this.masks, { width, height }).getContext("2d").putImageData(image, 0, 0);
  }

  drawPose(context, lens, object, pixel, isSelected) {
    const { corners } = boxOf(object.pose, object);
    const edges = [0, 1, 3, 2, 0, 4, 5, 7, 6, 4, null, 1, 5, null, 3, 7, null, 2, 6].map((at) => corners[at]);
    context.setLineDash(object.state === "tracked" ? [] : [4 * pixel, 4 * pixel]);
    stroke(context, lens, edges, colourOf(object.id), (isSelected ? 2 : 1) * pixel);
    context.setLineDash([]);
    for (const [axis, colour] of object.state === "tracked" ? ["#f33", "#2d2", "#47f"].entries() : []) {
      const tip = moved(
        object.pose,
        [0, 1, 2].map((other) => (other === axis ? 0.05 : 0)),
      );
      stroke(context, lens, [column(object.pose, 3), tip], colour, 2 * pixel);
    }
  }
}
