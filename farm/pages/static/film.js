// Unpacks a film; farm/replay/film.py describes the packing.
"use strict";

async function openFilm(text) {
  const bytes = Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  const film = await new Response(stream).json();
  const tracks = film.looks.map(() => []);
  film.frames = film.frames.map((frame) => {
    const counts = new Map();
    return frame.map((packed) => {
      const index = packed[0] ?? packed;
      const nth = counts.get(index) ?? 0;
      counts.set(index, nth + 1);
      if (packed !== index) tracks[index][nth] = unpackShape(film, packed, tracks[index][nth]);
      return tracks[index][nth];
    });
  });
  film.backdrop = film.frames.pop();
  film.last = film.frames.length - 1;
  film.lingering = Math.min(600, film.looks.reduce((most, look) => Math.max(most, look.pen.frames), 1));
  return film;
}

function unpackShape(film, packed, before) {
  const look = film.looks[packed[0]];
  const steps = packed.slice(1).map((change, at) => change + (before?.steps[at] ?? 0));
  const hasText = look.kind === "text" || look.kind === "note";
  return { look, steps, text: hasText ? film.texts[steps.at(-1)] : null };
}

// A shape's points, and the numbers that follow them.
function readShape(film, shape) {
  const numbers = shape.steps.map((steps) => steps * film.precision);
  const count = { circle: 1, sphere: 1, text: 1, grid: 3, note: 0 }[shape.look.kind] ?? numbers.length / 3;
  const points = Array.from({ length: count }, (_, at) => numbers.slice(3 * at, 3 * at + 3));
  return { look: shape.look, text: shape.text, points, more: numbers.slice(3 * count) };
}

const plus = (a, b, times = 1) => a.map((value, axis) => value + times * b[axis]);

// The point a share of the way along a path. A leap, as through a tunnel, is not smoothed.
function along(path, share, leap) {
  const at = Math.min(Math.floor(share * (path.length - 1)), path.length - 2);
  const part = share * (path.length - 1) - at;
  const step = plus(path[at + 1], path[at], -1);
  return Math.hypot(...step) > leap ? path[at + Math.round(part)] : plus(path[at], step, part);
}

// One frame's shapes, with those of a piece moved to where `place(piece)` says that it is.
function placedShapes(film, shapes, wanted, place = (piece) => piece.points.at(-1)) {
  const placed = [];
  const origins = [[0, 0, 0]];
  for (const packed of shapes) {
    if (packed.look.kind === "piece") {
      origins.push(plus(origins.at(-1), place(readShape(film, packed)) ?? [0, 0, 0]));
    } else if (packed.look.kind === "end") {
      if (origins.length > 1) origins.pop();
    } else if (wanted(packed.look.pen)) {
      const shape = readShape(film, packed);
      shape.raised = origins.length > 1;
      if (shape.raised) shape.points = shape.points.map((point) => plus(point, origins.at(-1)));
      placed.push(shape);
    }
  }
  return placed;
}

// All that is to be seen at a position, which may lie between two frames.
function sceneAt(film, position, wanted, leap) {
  const frame = Math.round(position);
  const pathOf = (index, name) => {
    const found = film.frames[index].find(({ look }) => look.kind === "piece" && look.colour === name);
    return found ? readShape(film, found).points : [];
  };
  const place = (piece) => {
    const from = pathOf(Math.floor(position), piece.look.colour).slice(-1);
    const onward = position % 1 ? pathOf(Math.ceil(position), piece.look.colour) : [];
    return from.length && onward.length ? along([...from, ...onward], position % 1, leap) : piece.points.at(-1);
  };
  const shapes = placedShapes(film, film.frames[frame], wanted, place);
  for (let age = Math.min(film.lingering - 1, frame); age > 0; age--) {
    const older = placedShapes(film, film.frames[frame - age], (pen) => pen.frames > age && wanted(pen));
    for (const shape of older) shapes.push({ ...shape, fade: 1 - (age / shape.look.pen.frames) ** 2 });
  }
  return shapes;
}

// Points that the scene lies among: the backdrop's if there is one, or else those of a sample of the frames.
function outline(film) {
  const stride = Math.ceil(film.frames.length / 200);
  const frames = film.backdrop.length ? [] : film.frames.filter((_, at) => at % stride === 0 || at === film.last);
  return [film.backdrop, ...frames].flatMap((shapes) =>
    placedShapes(film, shapes, () => true).flatMap(({ look, points, more, text }) => {
      if (look.kind === "grid") {
        const columns = Math.round(more[0]);
        return [gridPoint(points, -0.5, -0.5), gridPoint(points, columns - 0.5, (more.length - 2) / columns - 0.5)];
      }
      const reach = look.kind === "text" ? [0.3 * text.length, 0.5, 0] : [1, 1, film.solid ? 1 : 0];
      return more.length && points.length ? [-1, 1].map((way) => plus(points[0], reach, way * more[0])) : points;
    }),
  );
}

function gridPoint([origin, right, down], x, y) {
  return plus(plus(origin, plus(right, origin, -1), x), plus(down, origin, -1), y);
}
