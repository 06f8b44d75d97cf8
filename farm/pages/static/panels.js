// The lists beside a replay's picture: layers, notes and events. Users' text is only ever set as text.
"use strict";

const SPECTATOR = -1;

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

// A layer's name in an address: `Raids` for the game's, `0` for all that seat 0's bot draws, `0:plans` for a part.
const layerKey = (seat, name) => (seat === SPECTATOR ? name : name ? `${seat}:${name}` : `${seat}`);

class Layers {
  constructor(list, film, names, changed) {
    const inner = (seat) => film.layers.filter(([owner]) => owner === seat);
    const notes = names.flatMap((_, seat) =>
      film.looks.some(({ pen }) => pen.seat === seat) ? [[seat, "", true], ...inner(seat)] : [],
    );
    this.switches = [...inner(SPECTATOR), ...notes].map(([seat, name, defaultChecked], at) => {
      const box = element("input", { type: "checkbox", defaultChecked, onchange: changed });
      const label = element("label", {}, box, name || `Notes of ${names[seat]}`);
      label.classList.toggle("inner", seat !== SPECTATOR && name !== "");
      if (seat !== SPECTATOR) box.style.accentColor = `var(--seat-${seat})`;
      if (at < 9) label.append(element("kbd", {}, at + 1));
      list.append(label);
      return { seat, name, box, key: layerKey(seat, name) };
    });
  }

  // Whether a pen's shapes are seen through a seat's eyes, which never see another bot's notes.
  filter(eyes) {
    const isOff = (seat, name) => this.switches.some((one) => one.seat === seat && one.name === name && !one.box.checked);
    const isRivals = (seat) => eyes !== SPECTATOR && seat !== SPECTATOR && seat !== eyes;
    for (const { seat, name, box } of this.switches) box.disabled = isRivals(seat) || (name !== "" && isOff(seat, ""));
    const answers = new Map();
    const answer = ({ seat, layer, only_for, hidden_from }) =>
      !(isRivals(seat) || isOff(seat, "") || isOff(seat, layer) || hidden_from.includes(eyes)) &&
      (only_for === SPECTATOR || only_for === eyes);
    return (pen) => answers.get(pen) ?? answers.set(pen, answer(pen)).get(pen);
  }

  writeTo(address) {
    for (const { key, box } of this.switches) {
      if (box.checked !== box.defaultChecked) address.append(box.checked ? "on" : "off", key);
    }
  }

  readFrom(address) {
    for (const { key, box } of this.switches) {
      box.checked = box.defaultChecked ? !address.getAll("off").includes(key) : address.getAll("on").includes(key);
    }
  }
}

class Events {
  constructor(list, film, jump) {
    const faults = film.faults.map(([frame, text]) => ({ frame, text, mark: "var(--bad)", className: "bad" }));
    const events = film.events.map(([frame, text, colour]) => ({ frame, text, mark: cssColour(colour), className: "" }));
    this.all = [...events, ...faults].sort((one, other) => one.frame - other.frame);
    this.list = list;
    for (const { frame, text, mark, className } of this.all) {
      const time = element("small", {}, `${film.unit} ${frame.toLocaleString("en")}`);
      const button = element("button", { className, onclick: () => jump(frame) }, text, time);
      button.style.setProperty("--mark", mark);
      button.tabIndex = list.children.length ? -1 : 0;
      list.append(element("li", {}, button));
    }
  }

  before(frame) {
    return this.all.findLast((event) => event.frame < frame)?.frame;
  }

  after(frame) {
    return this.all.find((event) => event.frame > frame)?.frame;
  }

  // Marks the latest event, and brings it into the list's view.
  show(frame) {
    const { list } = this;
    const row = list.children[this.all.findLastIndex((event) => event.frame <= frame)];
    if (row === this.current) return;
    this.current?.removeAttribute("aria-current");
    this.current = row;
    row?.setAttribute("aria-current", "true");
    const [top, bottom] = row ? [row.offsetTop, row.offsetTop + row.offsetHeight] : [0, 0];
    list.scrollTop = Math.min(top, Math.max(list.scrollTop, bottom - list.clientHeight));
  }
}

// A note with a tab in it is a name and a value. Rows are kept, so that their text can be selected.
function showNotes(list, notes, frame) {
  while (list.children.length > notes.length) list.lastChild.remove();
  notes.forEach(({ look, text }, at) => {
    const row = list.children[at] ?? list.appendChild(element("li", {}));
    row.style.setProperty("--mark", look.colour === "ink" ? "transparent" : cssColour(look.colour));
    if (row.note === text && row.frame === frame) return;
    row.classList.toggle("changed", row.note !== undefined && row.note !== text);
    Object.assign(row, { note: text, frame });
    row.replaceChildren(...text.split(/\t(.*)/s, 2).map((part) => element("span", {}, part)));
    const lines = row.lastChild.textContent.split("\n");
    row.classList.toggle("lined", lines.length > 1);
    row.style.setProperty("--lines", lines.length);
    row.style.setProperty("--letters", Math.max(...lines.map((line) => line.length)));
  });
}
