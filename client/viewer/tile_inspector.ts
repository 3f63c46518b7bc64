import type { LiveWorld, Tile, World, WorldObject } from "@terrane/client";

import { getElement, createElement } from "./dom.js";
import {
  getBounds,
  intersectRects,
  createSquare,
  type Point,
} from "./scene.js";
import { createSwatch } from "./swatch.js";

const MAX_DATA_BYTES = 200;
const element = getElement("tile-inspector", HTMLElement);

/** Returns text such as "id 3 · solid · resource = wood". */
export function formatTileDetails(tile: Tile): string {
  const properties = Object.entries(tile.properties ?? {})
    .map(
      ([key, value]) =>
        `${key} = ${typeof value === "string" ? value : JSON.stringify(value)}`,
    )
    .sort();
  return [
    `id ${tile.id}`,
    ...(tile.solid ? ["solid"] : []),
    ...properties,
  ].join(" · ");
}

function createRow(
  swatch: HTMLElement,
  name: string,
  details: string,
): HTMLElement {
  return createElement(
    "div",
    {},
    swatch,
    createElement("span", {}, name),
    createElement("small", {}, details),
  );
}

function createObjectRow(world: World, object: WorldObject): HTMLElement {
  const kind = world.objectKinds.find(({ name }) => name === object.kind);
  const data = new TextDecoder().decode(
    object.data.subarray(0, MAX_DATA_BYTES),
  );
  const size = `${object.width}×${object.height} object`;
  return createRow(
    createSwatch(kind?.color ?? "", kind?.glyph),
    object.kind,
    data ? `${size} · ${data}` : size,
  );
}

function createRowsAt(position: Point, live: LiveWorld): HTMLElement[] {
  const { world } = live;
  const cell = createSquare(position, 1);
  if (!intersectRects(cell, getBounds(world)))
    return [createElement("small", {}, "outside the world")];
  const tiles = world.layers.flatMap((layer, index) => {
    const tile = layer.tiles.find(
      ({ id }) => id === live.tileAt(index, position.x, position.y),
    );
    return tile
      ? [
          createRow(
            createSwatch(tile.color),
            tile.name,
            `${layer.name} · ${formatTileDetails(tile)}`,
          ),
        ]
      : [];
  });
  return [
    ...tiles,
    ...live.objectsIn(cell).map((object) => createObjectRow(world, object)),
  ].reverse();
}

/** Lists the objects and tiles at `position`, topmost first. */
export function showTileInspector(
  position: Point | undefined,
  live: LiveWorld | undefined,
): void {
  element.hidden = !position;
  if (!position) return;
  element.replaceChildren(
    ...(live ? createRowsAt(position, live) : []),
    createElement(
      "div",
      { className: "position" },
      `${position.x}, ${position.y}`,
    ),
  );
}
