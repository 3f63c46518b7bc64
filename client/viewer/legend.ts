import type { World } from "@terrane/client";

import type { BrushTile } from "./brush.js";
import { getElement, createElement } from "./dom.js";
import { formatTileDetails } from "./tile_inspector.js";
import { createSwatch } from "./swatch.js";

export interface LegendEvents {
  onTile: (brushTile: BrushTile) => void;
  onObject: (kind: string) => void;
}

function createGroup(title: string, entries: HTMLElement[]): HTMLElement[] {
  if (entries.length === 0) return [];
  return [
    createElement("h3", {}, title),
    createElement(
      "ul",
      { ariaLabel: title },
      ...entries.map((entry) => createElement("li", {}, entry)),
    ),
  ];
}

/** Lists every tile and object kind as a button. */
export class Legend {
  #tileButtons = new Map<string, HTMLElement>();
  #renderedKey = "";

  constructor(private readonly events: LegendEvents) {}

  show({ layers, objectKinds }: World): void {
    const key = JSON.stringify([layers, objectKinds]);
    if (key === this.#renderedKey) return;
    this.#renderedKey = key;
    this.#tileButtons.clear();
    const createEntry = (
      swatch: HTMLElement,
      name: string,
      title: string,
      onclick: () => void,
    ): HTMLElement =>
      createElement(
        "button",
        { className: "subtle", title, onclick },
        swatch,
        name,
      );
    const tiles = layers.flatMap((layer) =>
      createGroup(
        layer.name,
        layer.tiles.map((tile) => {
          const element = createEntry(
            createSwatch(tile.color),
            tile.name,
            formatTileDetails(tile),
            () => {
              this.events.onTile({ layer, tile });
            },
          );
          this.#tileButtons.set(`${layer.name}.${tile.name}`, element);
          return element;
        }),
      ),
    );
    const objects = objectKinds.map(({ name, color, glyph }) =>
      createEntry(createSwatch(color, glyph), name, "", () => {
        this.events.onObject(name);
      }),
    );
    getElement("legend", HTMLElement).replaceChildren(
      ...tiles,
      ...createGroup("objects", objects),
    );
  }

  /** Highlights the brush's tile, if any. */
  highlight(brushTile: BrushTile | undefined): void {
    getElement("legend-hint", HTMLElement).textContent = brushTile
      ? "Pick the tile to paint."
      : "Pick one to go to the nearest.";
    for (const [name, element] of this.#tileButtons) {
      element.ariaPressed = brushTile
        ? String(name === `${brushTile.layer.name}.${brushTile.tile.name}`)
        : null;
    }
  }
}
