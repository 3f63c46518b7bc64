import * as L from "leaflet";

import type { Point } from "./scene.js";
import { getTileCenter, toTile, type WorldMap } from "./world_map.js";

const MIN_CURSOR_PIXELS = 6;

/**
 * Tracks the selected tile: under the mouse, at the last tap, or at the map's
 * center during keyboard use.
 */
export class Pointer {
  tile?: Point;
  readonly #cursor = L.marker([0, 0], { interactive: false, keyboard: false });
  #size = 1;

  constructor(
    private readonly map: WorldMap,
    private readonly onMove: () => void,
  ) {
    const { element } = map;
    for (const type of ["pointermove", "pointerdown"] as const) {
      element.addEventListener(type, (event) => {
        this.moveTo(this.getTileAtEvent(event));
      });
    }
    element.addEventListener("pointerleave", ({ pointerType }) => {
      if (pointerType === "mouse") this.moveTo(undefined);
    });
    for (const type of ["focus", "keydown"] as const) {
      element.addEventListener(type, () => {
        if (element.matches(":focus-visible")) this.moveTo(map.camera);
      });
    }
    map.leaflet.on("zoomend", () => {
      this.resize(this.#size);
    });
    this.resize(1);
  }

  moveTo(tile: Point | undefined): void {
    if (tile?.x === this.tile?.x && tile?.y === this.tile?.y) return;
    this.tile = tile && { x: tile.x, y: tile.y };
    if (tile)
      this.#cursor.setLatLng(getTileCenter(tile)).addTo(this.map.leaflet);
    else this.#cursor.remove();
    this.onMove();
  }

  getTileAtEvent(event: MouseEvent): Point {
    return toTile(this.map.leaflet.mouseEventToLatLng(event));
  }

  /** Sets the cursor's width and height to `size` tiles. */
  resize(size: number): void {
    this.#size = size;
    const pixels = Math.max(MIN_CURSOR_PIXELS, size * this.map.pixelsPerTile);
    this.#cursor.setIcon(
      L.divIcon({ className: "tile-cursor", iconSize: [pixels, pixels] }),
    );
  }
}
