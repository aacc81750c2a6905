// A pose is the top three rows of its matrix, as twelve numbers.

const subtract = (a, b) => a.map((value, axis) => value - b[axis]);
const scaled = (a, factor) => a.map((value) => value * factor);
const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
const cross = (a, b) => [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]];
const unit = (a) => scaled(a, 1 / Math.hypot(...a));
const column = (pose, at) => [pose[at], pose[4 + at], pose[8 + at]];
const moved = (pose, point) => [0, 4, 8].map((row) => dot(pose.slice(row), point) + pose[row + 3]);

function compose(a, b) {
  return a.map((value, at) => dot(a.slice(at - (at % 4)), column(b, at % 4)) + (at % 4 === 3 ? value : 0));
}

/** The pose that takes points into a frame with these axes and this origin. */
const into = (axes, origin) => axes.flatMap((axis) => [...axis, -dot(axis, origin)]);

/** Strokes a line through points in a camera's frame, leaving out those behind it. */
function stroke(context, [fx, fy, cx, cy], points, colour, width) {
  Object.assign(context, { strokeStyle: colour, lineWidth: width, lineJoin: "round", lineCap: "round" });
  context.beginPath();
  let isDown = false;
  for (const point of points) {
    const isSeen = point?.[2] > 0.02;
    if (isSeen) context[isDown ? "lineTo" : "moveTo"]((fx * point[0]) / point[2] + cx, (fy * point[1]) / point[2] + cy);
    isDown = isSeen;
  }
  context.stroke();
}

function caption(context, [fx, fy, cx, cy], [x, y, z], text, colour, size) {
  if (z < 0.02) return;
  const short = text.length > 32 ? `${text.slice(0, 31)}…` : text;
  Object.assign(context, { font: `600 ${size}px system-ui, sans-serif`, textAlign: "center", textBaseline: "middle" });
  const [left, top, width] = [
    (fx * x) / z + cx,
    (fy * y) / z + cy - size,
    context.measureText(short).width + size * 0.7,
  ];
  context.fillStyle = "#000c";
  context.beginPath();
  context.roundRect(left - width / 2, top - size * 0.7, width, size * 1.4, size / 4);
  context.fill();
  context.fillStyle = colour;
  context.fillText(short, left, top);
}

const bytesOf = (text) => Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0));
const rgbOf = new Map(data.summary.objects.map(({ id }, at) => [id, data.colours[at]]));
const colourOf = (id) => `rgb(${rgbOf.get(id).join(" ")})`;
const labelOf = ({ id, name }) => (name ? `${id} ${name[0]}` : `${id}`);

/** The corners of an object's box, and the highest of them in the picture, in the frame that `pose` leads to. */
function boxOf(pose, { box, size }) {
  const fromBox = compose(pose, box);
  const corners = [0, 1, 2, 3, 4, 5, 6, 7].map((at) =>
    moved(
      fromBox,
      size.map((side, axis) => (((at >> axis) & 1) - 0.5) * side),
    ),
  );
  const [x, , z] = column(fromBox, 3);
  return { corners, top: [x, z * Math.min(...corners.map((corner) => corner[1] / corner[2])), z] };
}
