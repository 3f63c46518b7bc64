import { createElement } from "./dom.js";

/**
 * Returns black or white, whichever contrasts with `color` ("#rrggbb" or "").
 */
export function getContrastColor(color: string): string {
  const parseChannel = (offset: number): number =>
    parseInt(color.slice(offset, offset + 2), 16);
  return 0.3 * parseChannel(1) +
    0.59 * parseChannel(3) +
    0.11 * parseChannel(5) >
    130
    ? "#000"
    : "#fff";
}

export function createSwatch(color: string, glyph = ""): HTMLElement {
  const element = createElement(
    "span",
    { className: "swatch", ariaHidden: "true" },
    glyph,
  );
  element.style.backgroundColor = color;
  element.style.color = getContrastColor(color);
  return element;
}
