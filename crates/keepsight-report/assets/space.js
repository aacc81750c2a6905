/**
 * The models on their paths, from a camera that the reader turns.
 *
 * It fills its own triangles, since a robot's screen or a remote desktop often has no WebGL.
 */
class Space {
  constructor(canvas, select) {
    this.canvas = canvas;
    this.solids = document.createElement("canvas");
    this.models = new Map(data.models.map((model) => [model.id, Space.unpack(model)]));
    this.survey();
    this.listen(select);
  }

  static unpack({ vertices, colours, triangles }) {
    const model = { vertices: new Float32Array(bytesOf(vertices).buffer), colours: bytesOf(colours) };
    return {
      ...model,
      triangles: new Uint32Array(bytesOf(triangles).buffer),
      screen: new Float32Array(model.vertices.length),
    };
  }

  /** Finds the paths, which way is up, and a view that holds the objects. */
  survey() {
    this.paths = new Map();
    const places = [];
    for (const { camera, objects } of data.pictures) {
      for (const { id, state, pose, box } of objects) {
        const place = state === "tracked" ? moved(compose(camera, pose), column(box, 3)) : null;
        if (!this.paths.has(id)) this.paths.set(id, []);
        this.paths.get(id).push(place);
        if (place) places.push(place);
      }
    }
    const first = data.pictures.find(({ objects }) => objects.length > 0) ?? data.pictures[0];
    const [object] = first.objects;
    // An object's z axis is its support's normal. Without a support it is the camera's, and points away.
    const isUpright = object && Math.abs(object.pose[10]) < 0.9999;
    const up = isUpright ? column(compose(first.camera, object.pose), 2) : scaled(column(first.camera, 1), -1);
    const east = unit(cross(cross(up, column(first.camera, 0)), up));
    const level = into([east, cross(up, east), up], places[0] ?? moved(first.camera, [0, 0, 1]));
    const spans = [0, 1, 2].map((axis) => {
      const values = places.map((place) => moved(level, place)[axis]).sort((a, b) => a - b);
      return [0.02, 0.98].map((share) => values[Math.floor(share * values.length)] ?? 0);
    });
    const reach = largest(first.objects.map(({ size }) => Math.hypot(...size))) / 2;
    const lowest = (one) =>
      Math.min(...boxOf(compose(level, compose(first.camera, one.pose)), one).corners.map((corner) => corner[2]));
    this.floor = object ? Math.min(...first.objects.map(lowest)) : 0;
    this.centre = spans.map(([low, high]) => (low + high) / 2);
    this.radius = Math.max(0.1, Math.hypot(...spans.map(([low, high]) => high - low)) / 2 + reach);
    Object.assign(this, { level, azimuth: 0.5, elevation: 0.55, zoom: 1 });
  }

  listen(select) {
    const { canvas } = this;
    const steer = (right, down, closer) => {
      this.azimuth -= right;
      this.elevation = Math.min(1.55, Math.max(-1.55, this.elevation + down));
      this.zoom = Math.min(12, Math.max(0.15, this.zoom * Math.exp(closer)));
      this.draw(this.picture, this.selected);
    };
    let dragged = 0;
    canvas.addEventListener("pointerdown", ({ pointerId }) => {
      dragged = 0;
      canvas.setPointerCapture(pointerId);
    });
    canvas.addEventListener("pointermove", ({ buttons, movementX, movementY }) => {
      dragged += buttons ? Math.abs(movementX) + Math.abs(movementY) : 0;
      if (buttons) steer(movementX / 120, movementY / 120, 0);
    });
    canvas.addEventListener("click", ({ offsetX, offsetY }) => {
      const [x, y] = [offsetX, offsetY].map((offset) => Math.floor((offset * canvas.width) / canvas.clientWidth));
      if (dragged < 4) select(this.ids[y * canvas.width + x] || null);
    });
    const keys = {
      ArrowLeft: [-0.15, 0, 0],
      ArrowRight: [0.15, 0, 0],
      ArrowUp: [0, -0.15, 0],
      ArrowDown: [0, 0.15, 0],
      "+": [0, 0, 0.2],
      "=": [0, 0, 0.2],
      "-": [0, 0, -0.2],
    };
    canvas.addEventListener("keydown", (event) => {
      if (!Object.hasOwn(keys, event.key) || event.ctrlKey || event.metaKey) return;
      event.preventDefault();
      steer(...keys[event.key]);
    });
    byId("closer").addEventListener("click", () => steer(0, 0, 0.3));
    byId("further").addEventListener("click", () => steer(0, 0, -0.3));
  }

  draw(picture, selected) {
    Object.assign(this, { picture, selected });
    const width = Math.round(Math.min(1000, this.canvas.clientWidth * Math.max(1.5, devicePixelRatio)));
    const height = Math.round((width * picture.size[1]) / picture.size[0]);
    const context = Object.assign(this.canvas, { width, height }).getContext("2d");
    const [pixel, focal] = [width / this.canvas.clientWidth, 1.7 * Math.min(width * 0.75, height)];
    const lens = [focal, focal, width / 2, height / 2];

    const right = [Math.cos(this.azimuth), Math.sin(this.azimuth), 0];
    const forward = [
      -right[1] * Math.cos(this.elevation),
      right[0] * Math.cos(this.elevation),
      -Math.sin(this.elevation),
    ];
    // Zooming in closes on the selected object.
    const chosen = picture.objects.find(({ id }) => id === selected);
    const aim = chosen
      ? moved(compose(this.level, compose(picture.camera, chosen.pose)), column(chosen.box, 3))
      : this.centre;
    const target = subtract(aim, scaled(subtract(aim, this.centre), Math.min(1, 1 / this.zoom ** 2)));
    const viewFromLevel = into(
      [right, cross(forward, right), forward],
      subtract(target, scaled(forward, (3 * this.radius) / this.zoom)),
    );
    const viewFromWorld = compose(viewFromLevel, this.level);
    const viewFromCamera = compose(viewFromWorld, picture.camera);
    const line = (pose, points, colour, thickness) =>
      stroke(
        context,
        lens,
        points.map((point) => point && moved(pose, point)),
        colour,
        thickness * pixel,
      );

    line(viewFromLevel, this.grid(), "#8884", 1);
    line(
      viewFromWorld,
      data.pictures.map(({ camera }) => column(camera, 3)),
      "#888",
      1,
    );
    const [a, b, c, d] = [
      [-4, -3],
      [4, -3],
      [4, 3],
      [-4, 3],
    ].map(([x, y]) => [x / 150, y / 150, 0.05]);
    line(viewFromCamera, [a, b, c, d, a, [0, 0, 0], b, null, c, [0, 0, 0], d], "#888", 1.5);
    const present = picture.objects.filter(({ id, state }) => state !== "lost" || id === selected);
    context.drawImage(this.fill(present, viewFromCamera, lens, width, height), 0, 0);
    for (const [id, path] of this.paths) {
      context.globalAlpha = selected === null || id === selected ? 0.9 : 0.25;
      line(viewFromWorld, path, colourOf(id), 2);
    }
    context.globalAlpha = 1;
    for (const object of present) {
      caption(
        context,
        lens,
        boxOf(compose(viewFromCamera, object.pose), object).top,
        labelOf(object),
        colourOf(object.id),
        12 * pixel,
      );
    }
  }

  /** Squares of 10 cm under the objects. */
  grid() {
    const count = Math.min(30, Math.ceil(this.radius / 0.1));
    const at = (x, y) => [this.centre[0] + x / 10, this.centre[1] + y / 10, this.floor];
    const steps = Array.from({ length: 2 * count + 1 }, (_, step) => step - count);
    return steps.flatMap((step) => [
      ...steps.map((on) => at(step, on)),
      null,
      ...steps.map((on) => at(on, step)),
      null,
    ]);
  }

  fill(objects, viewFromCamera, [fx, fy, cx, cy], width, height) {
    if (this.image?.width !== width || this.image.height !== height) {
      Object.assign(this, {
        image: new ImageData(width, height),
        nearness: new Float32Array(width * height),
        ids: new Uint16Array(width * height),
      });
    }
    for (const buffer of [this.image.data, this.nearness, this.ids]) buffer.fill(0);
    for (const { id, state, pose } of objects.filter((object) => this.models.has(object.id))) {
      const [model, m] = [this.models.get(id), compose(viewFromCamera, pose)];
      const { vertices, screen } = model;
      for (let at = 0; at < vertices.length; at += 3) {
        const [x, y, z] = [vertices[at], vertices[at + 1], vertices[at + 2]];
        const nearness = 1 / (m[8] * x + m[9] * y + m[10] * z + m[11]);
        screen[at] = fx * (m[0] * x + m[1] * y + m[2] * z + m[3]) * nearness + cx;
        screen[at + 1] = fy * (m[4] * x + m[5] * y + m[6] * z + m[7]) * nearness + cy;
        screen[at + 2] = nearness < 40 ? nearness : -1;
      }
      const isFaint = state !== "tracked" || (this.selected !== null && id !== this.selected);
      this.fillTriangles(model, id, isFaint ? 110 : 255, fx);
    }
    Object.assign(this.solids, { width, height }).getContext("2d").putImageData(this.image, 0, 0);
    return this.solids;
  }

  fillTriangles({ screen: s, triangles, colours }, id, alpha, focal) {
    const { nearness, ids } = this;
    const { data: pixels, width, height } = this.image;
    for (let at = 0; at < triangles.length; at += 3) {
      const a = 3 * triangles[at];
      const b = 3 * triangles[at + 1];
      const c = 3 * triangles[at + 2];
      if (Math.min(s[a + 2], s[b + 2], s[c + 2]) < 0) continue;
      const [bx, by, bz, cx, cy, cz] = [
        s[b] - s[a],
        s[b + 1] - s[a + 1],
        s[b + 2] - s[a + 2],
        s[c] - s[a],
        s[c + 1] - s[a + 1],
        s[c + 2] - s[a + 2],
      ];
      const area = bx * cy - by * cx;
      const slope = (Math.hypot(by * cz - bz * cy, bz * cx - bx * cz) * focal) / (area * s[a + 2]);
      const light = 0.72 + 0.4 / Math.sqrt(1 + slope * slope);
      const [left, right] = [
        Math.max(0, Math.ceil(Math.min(s[a], s[b], s[c]))),
        Math.min(width - 1, Math.max(s[a], s[b], s[c])),
      ];
      const bottom = Math.min(height - 1, Math.max(s[a + 1], s[b + 1], s[c + 1]));
      for (let y = Math.max(0, Math.ceil(Math.min(s[a + 1], s[b + 1], s[c + 1]))); y <= bottom; y++) {
        for (let x = left; x <= right; x++) {
          const u = ((x - s[a]) * cy - (y - s[a + 1]) * cx) / area;
          const v = ((y - s[a + 1]) * bx - (x - s[a]) * by) / area;
          const near = s[a + 2] + u * bz + v * cz;
          const pixel = y * width + x;
          if (!(u >= 0 && v >= 0 && u + v <= 1 && near > nearness[pixel])) continue;
          nearness[pixel] = near;
          ids[pixel] = id;
          // A triangle's back is plain grey, so that the side that was never seen is not taken for a surface.
          for (let channel = 0; channel < 3; channel++) {
            const level = colours[a + channel] * (1 - u - v) + colours[b + channel] * u + colours[c + channel] * v;
            pixels[4 * pixel + channel] = light * (area < 0 ? level : 120);
          }
          pixels[4 * pixel + 3] = alpha;
        }
      }
    }
  }
}
