import type { Layer, LiveWorld, Tile } from "@terrane/client";

import { bindButton, getElement } from "./dom.js";
import type { LiveView } from "./live_view.js";
import { notifyError } from "./notifications.js";
import {
  getBounds,
  intersectRects,
  createSquare,
  type Point,
} from "./scene.js";
import type { WorldMap } from "./world_map.js";

// A stamp covers at most 81 tiles in 4 chunks; an edit may touch 64 chunks.
const STAMPS_PER_EDIT = 16;

export interface BrushTile {
  layer: Layer;
  tile: Tile;
}

/** One application of the brush: a `size` by `size` square of one tile. */
interface Stamp extends Point {
  live: LiveWorld;
  brushTile: BrushTile;
  size: number;
}

function toTileEdits(
  stamp: Stamp,
): { layer: string; x: number; y: number; tile: number }[] {
  const area = intersectRects(
    createSquare(stamp, stamp.size),
    getBounds(stamp.live.world),
  );
  if (!area) return [];
  return Array.from({ length: area.width * area.height }, (_, index) => ({
    layer: stamp.brushTile.layer.name,
    x: area.x + (index % area.width),
    y: area.y + Math.floor(index / area.width),
    tile: stamp.brushTile.tile.id,
  }));
}

/** Edits a saved world. The map updates when the server's patch arrives. */
export class Brush {
  #brushTile?: BrushTile;
  #active = false;
  #strokeEnd?: Point;
  #deferredPoints: Point[] = [];
  readonly #pendingStamps: Stamp[] = [];
  #sending = false;
  readonly #sizeSelect = getElement("brush-size", HTMLSelectElement);
  readonly #toggle = bindButton("paint", () => (this.active = !this.active));

  constructor(
    private readonly map: WorldMap,
    private readonly view: LiveView,
    private readonly onChange: () => void,
  ) {
    const { element } = map;
    this.#sizeSelect.addEventListener("change", () => (this.active = true));
    element.addEventListener("pointerdown", (event) => {
      // A second touch would start a pinch, so the first paints only on move or
      // release.
      this.#strokeEnd = undefined;
      if (!this.active || !event.isPrimary || event.button !== 0) return;
      element.setPointerCapture(event.pointerId);
      this.#strokeEnd = view.pointer.getTileAtEvent(event);
      this.#deferredPoints = [this.#strokeEnd];
      if (event.pointerType !== "touch")
        this.#paint(this.#deferredPoints.splice(0));
    });
    element.addEventListener("pointermove", (event) => {
      this.#strokeTo(view.pointer.getTileAtEvent(event));
    });
    element.addEventListener("pointerup", () => {
      if (this.#strokeEnd) this.#paint(this.#deferredPoints.splice(0));
    });
    element.addEventListener(
      "lostpointercapture",
      () => (this.#strokeEnd = undefined),
    );
    addEventListener("beforeunload", (event) => {
      if (this.#sending) event.preventDefault();
    });
    element.addEventListener("keydown", ({ key }) => {
      if (key === "Escape") this.active = false;
      if (key === "Enter" && this.active) this.#paint([map.camera]);
    });
  }

  get active(): boolean {
    return this.#active;
  }

  set active(active: boolean) {
    this.#active = active;
    this.#toggle.ariaPressed = String(active);
    this.map.element.classList.toggle("painting", active);
    for (const handler of [
      this.map.leaflet.dragging,
      this.map.leaflet.doubleClickZoom,
    ]) {
      if (active) handler.disable();
      else handler.enable();
    }
    this.view.pointer.resize(active ? Number(this.#sizeSelect.value) : 1);
    this.onChange();
  }

  get brushTile(): BrushTile | undefined {
    return this.#brushTile;
  }

  set brushTile(brushTile: BrushTile | undefined) {
    this.#brushTile = brushTile;
    getElement("brush-swatch", HTMLElement).style.backgroundColor =
      brushTile?.tile.color ?? "";
    this.#toggle.title = brushTile
      ? `Paint ${brushTile.tile.name} on ${brushTile.layer.name}`
      : "";
    this.onChange();
  }

  /** Sets the paintable `layers`; empty if the user may not edit the world. */
  setLayers(layers: Layer[]): void {
    getElement("paint-tools", HTMLElement).hidden = layers.length === 0;
    const brushTiles = layers.flatMap((layer) =>
      layer.tiles.map((tile) => ({ layer, tile })),
    );
    const isSelected = ({ layer, tile }: BrushTile): boolean =>
      layer.name === this.brushTile?.layer.name &&
      tile.name === this.brushTile.tile.name;
    this.brushTile = brushTiles.find(isSelected) ?? brushTiles[0];
    if (!this.brushTile && this.active) this.active = false;
  }

  /** Paints a line to `to`, filling the gap between two pointer events. */
  #strokeTo(to: Point): void {
    const from = this.#strokeEnd;
    if (!from) return;
    const stepCount = Math.max(
      Math.abs(to.x - from.x),
      Math.abs(to.y - from.y),
    );
    if (stepCount === 0) return;
    this.#strokeEnd = to;
    const line = Array.from({ length: stepCount }, (_, step) => ({
      x: Math.round(from.x + ((to.x - from.x) * (step + 1)) / stepCount),
      y: Math.round(from.y + ((to.y - from.y) * (step + 1)) / stepCount),
    }));
    this.#paint([...this.#deferredPoints.splice(0), ...line]);
  }

  #paint(points: Point[]): void {
    const [live, brushTile] = [this.view.live, this.brushTile];
    if (!live || !brushTile) return;
    const size = Number(this.#sizeSelect.value);
    for (const { x, y } of points)
      this.#pendingStamps.push({ x, y, live, brushTile, size });
    if (!this.#sending) void this.#sendPendingStamps();
  }

  async #sendPendingStamps(): Promise<void> {
    this.#sending = true;
    for (let first; (first = this.#pendingStamps[0]);) {
      const { live } = first;
      const stamps = this.#pendingStamps
        .slice(0, STAMPS_PER_EDIT)
        .filter((stamp) => stamp.live === live);
      const tiles = this.#pendingStamps
        .splice(0, stamps.length)
        .flatMap(toTileEdits);
      if (tiles.length > 0) await live.edit({ tiles }).catch(notifyError);
    }
    this.#sending = false;
  }
}
