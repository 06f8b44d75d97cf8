// The light and dark themes, for what CSS cannot reach: canvases and charts. It runs before the page is shown.
"use strict";

const theme = {
  colours: new Map(),

  colour(name) {
    if (!this.colours.has(name)) {
      const probe = document.body.appendChild(document.createElement("i"));
      probe.style.color = `var(--${name})`;
      this.colours.set(name, getComputedStyle(probe).color);
      probe.remove();
    }
    return this.colours.get(name);
  },

  changed() {
    this.colours.clear();
    document.dispatchEvent(new Event("themechange"));
  },

  toggle() {
    const root = document.documentElement;
    const dark = root.style.colorScheme ? root.style.colorScheme === "dark" : this.system.matches;
    root.style.colorScheme = dark ? "light" : "dark";
    this.changed();
    this.stored((storage) => storage.setItem("farm-theme", root.style.colorScheme));
  },

  stored(use) {
    try {
      return use(localStorage);
    } catch {
      return null; // a browser may deny storage to a file
    }
  },

  system: matchMedia("(prefers-color-scheme: dark)"),
};

document.documentElement.style.colorScheme = theme.stored((storage) => storage.getItem("farm-theme")) ?? "";
theme.system.addEventListener("change", () => theme.changed());
