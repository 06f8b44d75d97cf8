// The replay viewer: its clock, its controls and its side panel. Users' text is only ever set as text.
"use strict";

const SPEEDS = [0.1, 0.25, 0.5, 1, 2, 4, 8, 16, 32];
const SPECTATOR = -1;
const EVENTS_SHOWN = 5;

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const shortNumber = (number) => (Math.abs(number) >= 1e4 ? Math.round(number) : Number(number.toPrecision(5)));

class Viewer {
  // `signal` ends it, when its page is left.
  constructor(root, film, signal) {
    Object.assign(this, { root, film, signal, position: 0, playing: false, eyes: SPECTATOR });
    this.layers = new Map(film.layers);
    this.painter = new Painter(this.part("scene"), film);
    this.hasFog = film.looks.some(({ pen }) => pen.only_for !== SPECTATOR || pen.hidden_from !== SPECTATOR);
    root.classList.toggle("solid", film.solid);
    root.classList.toggle("foggy", this.hasFog);
    root.classList.toggle("blank", !this.painter.outline.length);
    this.part("scrub").max = film.last;
    this.part("speed").append(...SPEEDS.map((speed) => new Option(`${speed}×`, speed, false, speed === 1)));
    this.addLayerSwitches();
    this.listen();
    this.resize();
    root.dataset.ready = "";
  }

  part(name) {
    return this.root.querySelector(`[data-part="${name}"]`);
  }

  addLayerSwitches() {
    const names = [...this.root.querySelectorAll(".seat .name")].map((name) => name.textContent);
    [...this.layers].forEach(([layer, checked], at) => {
      const box = element("input", { type: "checkbox", checked });
      box.onchange = () => this.layers.set(layer, box.checked) && this.show();
      const seat = layer.match(/^Seat (\d)'s notes$/)?.[1];
      const label = element("label", {}, box, seat ? `Notes of ${names[seat]}` : layer);
      if (seat) box.style.accentColor = paint(Number(seat));
      this.part("layers").append(label);
      if (at < 9) label.append(element("kbd", {}, at + 1));
    });
  }

  actions() {
    const { painter, film } = this;
    const frame = Math.round(this.position);
    const marks = film.events.map(([at]) => at);
    const speed = this.part("speed");
    const faster = (by) => (speed.selectedIndex = Math.max(0, Math.min(SPEEDS.length - 1, speed.selectedIndex + by)));
    const seats = film.scores[0].length - 1;
    return {
      " ": () => this.play(!this.playing),
      ArrowLeft: (stride) => this.stopAt(frame - stride),
      ArrowRight: (stride) => this.stopAt(frame + stride),
      PageUp: () => this.stopAt(frame - Math.ceil(film.last / 10)),
      PageDown: () => this.stopAt(frame + Math.ceil(film.last / 10)),
      Home: () => this.stopAt(0),
      End: () => this.stopAt(film.last),
      "[": () => this.stopAt(marks.findLast((at) => at < frame) ?? 0),
      "]": () => this.stopAt(marks.find((at) => at > frame) ?? film.last),
      ArrowUp: () => faster(1),
      ArrowDown: () => faster(-1),
      f: () => (this.eyes = this.hasFog && this.eyes + 1 < seats ? this.eyes + 1 : SPECTATOR),
      a: () => painter.turn(0.1, 0),
      d: () => painter.turn(-0.1, 0),
      w: () => painter.turn(0, 0.1),
      s: () => painter.turn(0, -0.1),
      "+": () => painter.magnify(1.1),
      "=": () => painter.magnify(1.1),
      "-": () => painter.magnify(1 / 1.1),
      r: () => Object.assign(painter, HOME),
    };
  }

  press(key, stride = 1) {
    const box = /^[1-9]$/.test(key) && this.part("layers").querySelectorAll("input")[key - 1];
    const action = box ? () => box.click() : this.actions()[key.length === 1 ? key.toLowerCase() : key];
    action?.(stride);
    this.show();
    return Boolean(action);
  }

  listen() {
    const on = (target, type, handle) => target.addEventListener(type, handle, { signal: this.signal });
    on(document, "keydown", (event) => {
      const ticksBox = event.key === " " && event.target.matches("[type=checkbox], summary");
      if (event.ctrlKey || event.metaKey || event.altKey || ticksBox) return;
      if (this.press(event.key, event.shiftKey ? 10 : 1)) event.preventDefault();
    });
    on(this.root, "click", ({ target, detail }) => {
      const button = target.closest("button");
      if (button?.dataset.key) this.press(button.dataset.key);
      if (button?.dataset.eyes) this.eyes = button.ariaPressed === "true" ? SPECTATOR : Number(button.dataset.eyes);
      if (detail && target.matches("[type=checkbox], label")) document.activeElement.blur(); // Space goes on playing
      if (button) this.show();
    });
    on(this.part("scrub"), "input", ({ target }) => {
      this.position = Number(target.value);
      this.show();
    });
    on(this.part("scene"), "pointerdown", ({ target, pointerId }) => target.setPointerCapture(pointerId));
    on(this.part("scene"), "pointermove", ({ buttons, movementX, movementY }) => {
      if (!buttons || !this.film.solid) return;
      this.painter.turn(movementX / 200, movementY / 200);
      this.show();
    });
    on(this.part("scene"), "wheel", (event) => {
      if (!this.film.solid) return;
      event.preventDefault();
      this.press(event.deltaY < 0 ? "+" : "-");
    });
    on(document, "themechange", () => this.resize());
    on(window, "resize", () => this.resize());
  }

  stopAt(frame) {
    this.position = Math.max(0, Math.min(this.film.last, frame));
    this.playing = false;
  }

  play(playing) {
    cancelAnimationFrame(this.request);
    this.position = playing && this.position >= this.film.last ? 0 : Math.round(this.position);
    this.playing = playing;
    const advance = (before) => (now) => {
      if (!this.playing || this.signal.aborted) return;
      const seconds = Math.min(0.25, (now - (before ?? now)) / 1000);
      this.position += seconds * this.film.speed * this.part("speed").value;
      if (this.position >= this.film.last) this.stopAt(this.film.last);
      this.show();
      this.request = requestAnimationFrame(advance(now));
    };
    this.request = requestAnimationFrame(advance(null));
  }

  resize() {
    paintTimeline(this.part("timeline"), this.film);
    this.show();
  }

  show() {
    const { film, eyes } = this;
    const frame = Math.round(this.position);
    const wanted = (pen) =>
      this.layers.get(pen.layer) !== false &&
      (pen.only_for === SPECTATOR || pen.only_for === eyes) &&
      (pen.hidden_from === SPECTATOR || pen.hidden_from !== eyes);
    const backdrop = placedShapes(film, film.backdrop, wanted);
    const shapes = sceneAt(film, this.position, wanted, this.painter.diagonal / 6);
    this.painter.show(backdrop, shapes);
    this.showNotes([...backdrop, ...shapes].filter(({ look }) => look.kind === "note"));
    this.showEvents(frame);
    const scores = film.scores.findLast(([from]) => from <= frame);
    this.root.querySelectorAll(".seat").forEach((row, seat) => {
      row.querySelector(".score").textContent = scores[seat + 1] === null ? "" : shortNumber(scores[seat + 1]);
      row.querySelector("button").ariaPressed = seat === eyes;
    });
    this.part("scrub").value = frame;
    this.part("clock").textContent = `${film.unit} ${frame.toLocaleString("en")} of ${film.last.toLocaleString("en")}`;
    this.root.classList.toggle("playing", this.playing);
  }

  // A note with a tab in it is a name and a value. Rows are kept, so that their text can be selected.
  showNotes(notes) {
    const list = this.part(this.painter.outline.length ? "notes" : "fields");
    while (list.children.length > notes.length) list.lastChild.remove();
    notes.forEach(({ look, text }, at) => {
      const row = list.children[at] ?? list.appendChild(element("li", {}));
      row.style.setProperty("--mark", look.colour === "ink" ? "transparent" : paint(look.colour));
      if (row.note === text && row.frame === Math.round(this.position)) return;
      row.classList.toggle("changed", row.note !== undefined && row.note !== text);
      Object.assign(row, { note: text, frame: Math.round(this.position) });
      row.replaceChildren(...text.split(/\t(.*)/s, 2).map((part) => element("span", {}, part)));
    });
  }

  showEvents(frame) {
    const count = this.film.events.findLastIndex(([at]) => at <= frame) + 1;
    if (count === this.eventCount) return;
    this.eventCount = count;
    const rows = this.film.events.slice(Math.max(0, count - EVENTS_SHOWN), count).map(([at, text, colour]) => {
      const row = element("li", { onclick: () => this.stopAt(at) || this.show() }, text, element("small", {}, at));
      row.style.setProperty("--mark", paint(colour));
      return row;
    });
    this.part("events").replaceChildren(...rows.reverse());
  }
}

async function mountViewer(root, signal) {
  const film = await openFilm(root.dataset.film);
  if (!signal.aborted) root.viewer = new Viewer(root, film, signal);
}
