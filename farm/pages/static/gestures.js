// Moves a painter's camera by mouse, wheel and fingers.
"use strict";

const ZOOM_A_WHEEL_PIXEL = 0.002;
const ZOOM_A_PINCHED_PIXEL = 0.01; // a touchpad's pinch comes as a wheel with Ctrl

function listenForGestures(painter, on, show) {
  const { canvas } = painter;
  const pointers = new Map();
  const place = ({ clientX, clientY }) => {
    const box = canvas.getBoundingClientRect();
    return [clientX - box.left, clientY - box.top];
  };
  // The middle of the pointers that are down, and the distance between the first two.
  const grip = () => {
    const [one, other = one] = pointers.values();
    const between = plus(other, one, -1);
    return { middle: plus(one, between, 0.5), spread: Math.hypot(...between) };
  };

  on(canvas, "pointerdown", (event) => {
    canvas.setPointerCapture(event.pointerId);
    pointers.set(event.pointerId, place(event));
  });
  on(canvas, "lostpointercapture", ({ pointerId }) => pointers.delete(pointerId));
  on(canvas, "pointermove", (event) => {
    if (!pointers.has(event.pointerId)) return;
    const before = grip();
    pointers.set(event.pointerId, place(event));
    const now = grip();
    const [across, down] = plus(now.middle, before.middle, -1);
    if (painter.film.solid && pointers.size === 1 && !event.shiftKey) painter.turn(across / 200, down / 200);
    else painter.move(across, down);
    if (before.spread && now.spread) painter.magnify(now.spread / before.spread, now.middle);
    show();
  });
  on(canvas, "wheel", (event) => {
    event.preventDefault();
    const pixels = Math.max(-100, Math.min(100, event.deltaY));
    painter.magnify(Math.exp(-pixels * (event.ctrlKey ? ZOOM_A_PINCHED_PIXEL : ZOOM_A_WHEEL_PIXEL)), place(event));
    show();
  });
}
