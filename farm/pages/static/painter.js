// Paints a film's shapes on a canvas: flat, or in perspective from a camera that can be turned.
"use strict";

const THEME_COLOURS = ["ink", "faint", "wall", "floor"];
const HOME = { yaw: Math.PI / 2, pitch: 0.7, zoom: 1, across: 0, down: 0 }; // the last two in pixels
const LEAST_ZOOM = 0.5;
const MOST_ZOOM = 12;
const FULL_LINES_PIXELS = 700; // in a smaller picture, lines are thinner
const CAMERA_DISTANCE = 1.3; // in diagonals of the scene

function paint(colour) {
  if (typeof colour === "number") return theme.colour(`seat-${colour}`);
  return THEME_COLOURS.includes(colour) ? theme.colour(colour) : String(colour);
}

// The same for CSS, which follows the theme by itself.
function cssColour(colour) {
  if (typeof colour === "number") return `var(--seat-${colour})`;
  return THEME_COLOURS.includes(colour) ? `var(--${colour})` : String(colour);
}

class Painter {
  constructor(canvas, film) {
    Object.assign(this, HOME, { canvas, film, pen: canvas.getContext("2d"), outline: outline(film) });
    const [low, high] = bounds(this.outline, 3);
    this.centre = plus(low, plus(high, low, -1), 0.5);
    this.diagonal = Math.hypot(...plus(high, low, -1)) || 1;
  }

  turn(yaw, pitch) {
    this.yaw += yaw;
    this.pitch = Math.max(0, Math.min(Math.PI / 2, this.pitch + pitch));
  }

  move(across, down) {
    this.across += across;
    this.down += down;
  }

  // What is at the point `towards` of the canvas stays there.
  magnify(factor, towards) {
    const middle = [this.canvas.clientWidth / 2, this.canvas.clientHeight / 2];
    const [x, y] = plus(towards ?? middle, middle, -1);
    const zoom = Math.max(LEAST_ZOOM, Math.min(MOST_ZOOM, this.zoom * factor));
    const growth = zoom / this.zoom - 1;
    this.move((this.across - x) * growth, (this.down - y) * growth);
    this.zoom = zoom;
  }

  // Across, down, and the factor by which things there are enlarged.
  look(point) {
    const [x, y, z] = plus(point, this.centre, -1);
    if (!this.film.solid) return [x, y, 1];
    const across = x * Math.cos(this.yaw) + z * Math.sin(this.yaw);
    const away = z * Math.cos(this.yaw) - x * Math.sin(this.yaw);
    const up = y * Math.cos(this.pitch) + away * Math.sin(this.pitch);
    const depth = away * Math.cos(this.pitch) - y * Math.sin(this.pitch);
    const near = 1 / Math.max(0.05, 1 + depth / (CAMERA_DISTANCE * this.diagonal));
    return [across * near, -up * near, near];
  }

  project(point) {
    const [x, y, near] = this.look(point);
    return [this.left + x * this.scale, this.top + y * this.scale, near * this.scale];
  }

  show(backdrop, shapes) {
    const [width, height] = fitToScreen(this.canvas);
    const [low, high] = bounds(this.outline.map((point) => this.look(point)), 2);
    const margin = Math.min(24, width / 40);
    const fit = Math.min((width - margin) / (high[0] - low[0]), (height - margin) / (high[1] - low[1]));
    this.scale = this.zoom * (Number.isFinite(fit) ? fit : 1);
    this.left = this.across + (width - this.scale * (low[0] + high[0])) / 2;
    this.top = this.down + (height - this.scale * (low[1] + high[1])) / 2;
    const thinning = Math.min(1, Math.max(0.5, (this.zoom * Math.max(width, height)) / FULL_LINES_PIXELS));
    Object.assign(this.pen, { lineJoin: "round", lineCap: "round", textAlign: "center", textBaseline: "middle" });
    for (const shape of [...backdrop, ...this.farFirst(shapes)]) {
      if (shape.look.kind === "note" || !shape.points.length) continue;
      this.pen.globalAlpha = shape.look.opacity * (shape.fade ?? 1);
      this.pen.lineWidth = (shape.look.width || 1) * thinning;
      this.pen.fillStyle = this.pen.strokeStyle = paint("ink"); // what an unknown colour leaves in place
      this.pen.fillStyle = this.pen.strokeStyle = paint(shape.look.colour);
      this.pen.beginPath();
      this[shape.look.kind](shape);
    }
  }

  farFirst(shapes) {
    if (!this.film.solid) return shapes.toSorted((one, other) => one.raised - other.raised);
    const order = ({ look, points }) =>
      look.kind === "sphere" ? this.look(points[0])[2] : look.kind === "text" ? 100 : 0;
    return shapes.toSorted((one, other) => order(one) - order(other));
  }

  trace(points) {
    points.forEach((point, at) => this.pen[at ? "lineTo" : "moveTo"](...this.project(point).slice(0, 2)));
  }

  close(look) {
    this.pen.closePath();
    this.pen[look.width ? "stroke" : "fill"]();
  }

  polygon({ look, points }) {
    this.trace(points);
    this.close(look);
  }

  line({ points }) {
    this.trace(points);
    this.pen.stroke();
  }

  arrow({ look, points }) {
    this.trace(points);
    const [x, y] = this.project(points.at(-1));
    const [fromX, fromY] = this.project(points.at(-2) ?? points[0]);
    const size = 3 + 1.6 * look.width;
    for (const side of [-0.6, 0.6]) {
      const angle = Math.atan2(y - fromY, x - fromX) + side;
      this.pen.moveTo(x, y);
      this.pen.lineTo(x - size * Math.cos(angle), y - size * Math.sin(angle));
    }
    this.pen.stroke();
  }

  circle({ look, points: [centre], more: [radius] }) {
    if (this.film.solid) {
      const angles = Array.from({ length: 32 }, (_, at) => (at * Math.PI) / 16);
      this.trace(angles.map((angle) => plus(centre, [Math.cos(angle), 0, Math.sin(angle)], radius)));
    } else {
      const [x, y, scale] = this.project(centre);
      this.pen.arc(x, y, Math.abs(radius * scale), 0, 2 * Math.PI);
    }
    this.close(look);
  }

  sphere({ points: [centre], more: [radius] }) {
    const [x, y, scale] = this.project(centre);
    const size = Math.abs(radius * scale);
    this.pen.arc(x, y, size, 0, 2 * Math.PI);
    this.pen.fill();
    const light = this.pen.createRadialGradient(x - size / 3, y - size / 2, 0, x, y, size);
    light.addColorStop(0, "#ffffff90");
    light.addColorStop(0.55, "#ffffff00");
    light.addColorStop(1, "#00000060");
    this.pen.fillStyle = light;
    this.pen.fill();
  }

  text({ points: [centre], more: [size], text }) {
    const [x, y, scale] = this.project(centre);
    this.pen.font = `700 ${size * scale}px system-ui, sans-serif`;
    this.pen.fillText(text, x, y + 0.06 * size * scale);
  }

  // One path for each colour, so that no seams show between its squares.
  grid({ look, points, more: [across, gap, ...cells] }) {
    const columns = Math.round(across);
    const half = (1 - gap) / 2;
    look.colour.forEach((colour, value) => {
      if (colour === null) return;
      this.pen.beginPath();
      cells.forEach((cell, at) => {
        if (Math.round(cell) !== value) return;
        const [x, y] = [at % columns, Math.floor(at / columns)];
        const corners = [[-1, -1], [1, -1], [1, 1], [-1, 1]];
        this.trace(corners.map(([right, down]) => gridPoint(points, x + right * half, y + down * half)));
      });
      this.pen.fillStyle = paint(colour);
      this.pen.fill();
    });
  }
}

function bounds(points, axes) {
  const [low, high] = [Array(axes).fill(Infinity), Array(axes).fill(-Infinity)];
  for (const point of points) {
    for (let axis = 0; axis < axes; axis++) {
      low[axis] = Math.min(low[axis], point[axis]);
      high[axis] = Math.max(high[axis], point[axis]);
    }
  }
  return [low, high];
}

// Clears a canvas, gives it the screen's resolution, and returns its size in CSS pixels.
function fitToScreen(canvas) {
  const [width, height] = [canvas.clientWidth, canvas.clientHeight];
  canvas.width = Math.round(width * devicePixelRatio);
  canvas.height = Math.round(height * devicePixelRatio);
  canvas.getContext("2d").scale(devicePixelRatio, devicePixelRatio);
  return [width, height];
}

// The scores over the match, with a dot for each event and a flag for each fault.
function paintTimeline(canvas, film) {
  const [width, height] = fitToScreen(canvas);
  const pen = canvas.getContext("2d");
  const known = film.scores.flatMap((row) => row.slice(1)).filter((score) => score !== null);
  const [[low], [high]] = bounds(known.map((score) => [score]), 1);
  const across = (frame) => (width * frame) / Math.max(1, film.last);
  const down = (score) => height - 4 - ((height - 18) * (score - low)) / (high - low || 1);
  pen.lineWidth = 1.5;
  for (let seat = 0; seat < film.scores[0].length - 1; seat++) {
    pen.beginPath();
    film.scores.forEach(([frame, ...scores], at) => {
      pen.lineTo(across(frame), down(scores[seat] ?? low));
      pen.lineTo(across(film.scores[at + 1]?.[0] ?? film.last), down(scores[seat] ?? low));
    });
    pen.strokeStyle = paint(seat);
    pen.stroke();
  }
  const size = film.events.length > 60 ? 2 : 4;
  for (const [frame, , colour] of film.events) {
    pen.beginPath();
    pen.arc(Math.max(size, Math.min(width - size, across(frame))), 6, size, 0, 2 * Math.PI);
    pen.fillStyle = paint(colour);
    pen.fill();
  }
  pen.font = "700 11px system-ui, sans-serif";
  for (const [frame] of film.faults) {
    const words = `fault, ${film.unit} ${frame.toLocaleString("en")}`;
    const x = Math.max(1, Math.min(width - 1, across(frame)));
    const length = pen.measureText(words).width + 10;
    const left = x + length > width ? x - length : x;
    pen.fillStyle = theme.colour("bad");
    pen.fillRect(x - 1, 0, 2, height);
    pen.fillRect(left, height - 16, length, 16);
    pen.fillStyle = theme.colour("card");
    pen.fillText(words, left + 5, height - 4);
  }
}
