// The replay viewer: its clock, its controls and its address.
"use strict";

const SPEEDS = [0.1, 0.25, 0.5, 1, 2, 4, 8, 16, 32];
const ADDRESS_MILLISECONDS = 400; // browsers refuse to change an address much more often
const KEY_PIXELS = 40;

const shortNumber = (number) => (Math.abs(number) >= 1e4 ? Math.round(number) : Number(number.toPrecision(5)));

class Viewer {
  // `signal` ends it, when its page is left.
  constructor(root, film, signal) {
    Object.assign(this, { root, film, signal, position: 0, playing: false, eyes: SPECTATOR });
    const names = [...root.querySelectorAll(".seat .name")].map((name) => name.textContent);
    this.seats = names.length;
    this.painter = new Painter(this.part("scene"), film);
    this.layers = new Layers(this.part("layers"), film, names, () => this.show());
    this.events = new Events(this.part("events"), film, (frame) => this.stopAt(frame));
    this.hasFog = film.looks.some(({ pen }) => pen.only_for !== SPECTATOR || pen.hidden_from.length);
    this.gameDraws = film.looks.some(({ kind, pen }) => pen.seat === SPECTATOR && kind !== "note");
    root.classList.toggle("solid", film.solid);
    root.classList.toggle("foggy", this.hasFog);
    root.classList.toggle("blank", !this.painter.outline.length);
    root.classList.toggle("eventful", this.events.all.length > 0);
    this.part("count").textContent = this.events.all.length.toLocaleString("en");
    this.part("scrub").max = film.last;
    this.part("clock").style.setProperty("--width", `${0.9 * this.time(film.last).length}ch`);
    this.part("speed").append(...SPEEDS.map((speed) => new Option(`${speed}×`, speed, false, speed === 1)));
    this.listen();
    this.readAddress();
    this.resize();
    root.dataset.ready = "";
  }

  part(name) {
    return this.root.querySelector(`[data-part="${name}"]`);
  }

  time(frame) {
    return `${this.film.unit} ${frame.toLocaleString("en")} of ${this.film.last.toLocaleString("en")}`;
  }

  // The address ends in `#turn=12&fog=0&off=1`; in a report, in `#/replay/5?turn=12`.
  readAddress() {
    const address = new URLSearchParams(location.hash.replace(/^#(\/[^?]*)?/, ""));
    const fog = parseInt(address.get("fog"));
    this.stopAt(parseInt(address.get("turn")) || 0);
    this.eyes = this.hasFog && fog >= 0 && fog < this.seats ? fog : SPECTATOR;
    this.layers.readFrom(address);
  }

  writeAddress() {
    this.addressDue = null;
    if (this.signal.aborted || location.protocol === "about:") return; // a notebook's frame has no address
    const address = new URLSearchParams(this.position ? { turn: Math.round(this.position) } : {});
    if (this.eyes !== SPECTATOR) address.set("fog", this.eyes);
    this.layers.writeTo(address);
    const page = location.hash.match(/^#(\/[^?]*)/)?.[1];
    const hash = [page, `${address}`].filter(Boolean).join("?");
    if (hash !== location.hash.slice(1)) history.replaceState(null, "", location.href.split("#")[0] + (hash && `#${hash}`));
    this.addressWritten = performance.now();
  }

  actions(shift) {
    const { painter, film } = this;
    const frame = Math.round(this.position);
    const stride = shift ? 10 : 1;
    const speed = this.part("speed");
    const faster = (by) => (speed.selectedIndex = Math.max(0, Math.min(SPEEDS.length - 1, speed.selectedIndex + by)));
    const steer = (left, up) =>
      film.solid && !shift ? painter.turn(left / 10, up / 10) : painter.move(left * KEY_PIXELS, up * KEY_PIXELS);
    return {
      " ": () => this.play(!this.playing),
      ArrowLeft: () => this.stopAt(frame - stride),
      ArrowRight: () => this.stopAt(frame + stride),
      PageUp: () => this.stopAt(frame - Math.ceil(film.last / 10)),
      PageDown: () => this.stopAt(frame + Math.ceil(film.last / 10)),
      Home: () => this.stopAt(0),
      End: () => this.stopAt(film.last),
      "[": () => this.stopAt(this.events.before(frame) ?? 0),
      "]": () => this.stopAt(this.events.after(frame) ?? film.last),
      ArrowUp: () => faster(1),
      ArrowDown: () => faster(-1),
      f: () => (this.eyes = this.hasFog && this.eyes + 1 < this.seats ? this.eyes + 1 : SPECTATOR),
      a: () => steer(1, 0),
      d: () => steer(-1, 0),
      w: () => steer(0, 1),
      s: () => steer(0, -1),
      "+": () => painter.magnify(1.2),
      "=": () => painter.magnify(1.2),
      "-": () => painter.magnify(1 / 1.2),
      r: () => Object.assign(painter, HOME),
    };
  }

  press(key, shift = false) {
    const box = /^[1-9]$/.test(key) && this.layers.switches[key - 1]?.box;
    const action = box ? () => box.click() : this.actions(shift)[key.length === 1 ? key.toLowerCase() : key];
    action?.();
    this.show();
    return Boolean(action);
  }

  listen() {
    const on = (target, type, handle) => target.addEventListener(type, handle, { signal: this.signal });
    on(document, "keydown", (event) => {
      const { key, target } = event;
      const isItsOwn =
        target.closest("form") ||
        (key === " " && target.matches("button, summary, [type=checkbox]")) ||
        (/Up|Down/.test(key) && target.matches(".fields:focus-visible"));
      const isShortcut = event.metaKey || ((event.ctrlKey || event.altKey) && !"[]".includes(key)); // brackets may need AltGr
      if (!isItsOwn && !isShortcut && this.press(key, event.shiftKey)) event.preventDefault();
    });
    on(this.root, "click", ({ target, detail }) => {
      const button = target.closest("button");
      if (button?.dataset.key) this.press(button.dataset.key);
      if (button?.dataset.eyes) this.eyes = this.eyes === Number(button.dataset.eyes) ? SPECTATOR : Number(button.dataset.eyes);
      if (detail && target.closest("button, .layers")) document.activeElement.blur(); // Space goes on playing
      if (button) this.show();
    });
    on(this.part("scrub"), "input", ({ target }) => {
      this.position = Number(target.value);
      this.show();
    });
    on(window, "hashchange", () => {
      this.readAddress();
      this.show();
    });
    on(document, "themechange", () => this.resize());
    listenForGestures(this.painter, on, () => this.show());
    const sizes = new ResizeObserver(() => this.resize());
    [this.part("scene"), this.part("timeline")].forEach((canvas) => sizes.observe(canvas));
    this.signal.addEventListener("abort", () => sizes.disconnect());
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
    const { film, painter } = this;
    const frame = Math.round(this.position);
    const wanted = this.layers.filter(this.eyes);
    const backdrop = placedShapes(film, film.backdrop, wanted);
    const shapes = sceneAt(film, this.position, wanted, painter.diagonal / 6);
    const notes = [...backdrop, ...shapes].filter(({ look }) => look.kind === "note");
    const isField = ({ look, text }) => look.pen.seat === SPECTATOR && (!this.gameDraws || text.includes("\t"));
    showNotes(this.part("fields"), notes.filter(isField), frame);
    showNotes(this.part("notes"), notes.filter((note) => !isField(note)), frame);
    painter.show(backdrop, shapes);
    this.events.show(frame);
    this.showSeats(frame);
    this.part("scrub").value = frame;
    this.part("clock").textContent = this.part("scrub").ariaValueText = this.time(frame);
    this.root.classList.toggle("playing", this.playing);
    this.root.classList.toggle("moved", Object.keys(HOME).some((name) => painter[name] !== HOME[name]));
    const wait = (this.addressWritten ?? -Infinity) + ADDRESS_MILLISECONDS - performance.now();
    this.addressDue ??= setTimeout(() => this.writeAddress(), Math.max(0, wait));
  }

  showSeats(frame) {
    const scores = this.film.scores.findLast(([from]) => from <= frame);
    this.root.querySelectorAll(".seat").forEach((row, seat) => {
      row.querySelector(".score").textContent = scores[seat + 1] === null ? "" : shortNumber(scores[seat + 1]);
      row.querySelector("button").ariaPressed = seat === this.eyes;
      row.classList.toggle("faulted", this.film.faults.some(([from, , whose]) => whose === seat && from <= frame));
    });
  }
}

async function mountViewer(root, signal) {
  const film = await openFilm(root.dataset.film);
  if (!signal.aborted) root.viewer = new Viewer(root, film, signal);
}
