import type { Rect, World } from "@terrane/client";
import * as L from "leaflet";

import { bindButton, getElement } from "./dom.js";
import type { Camera } from "./url_state.js";
import { getBounds, getCenter, type Point } from "./scene.js";

// RenderMap zooms out to 1:16.
export const MIN_ZOOM = -4;
const MAX_ZOOM = 6;
const DEFAULT_ZOOM = 1;
const MARGIN_PIXELS = 48;
const SPAWN_RING_PIXELS = 22;

// Longitude is x and latitude is y, both in tiles; y increases downward.
const TILE_CRS = {
  ...L.CRS.Simple,
  transformation: new L.Transformation(1, 0, 1, 0),
};

function clamp(value: number, min: number, max: number): number {
  return Math.min(Math.max(value, min), max);
}

export function getTileCenter({ x, y }: Point): L.LatLng {
  return L.latLng(y + 0.5, x + 0.5);
}

export function toTile({ lat, lng }: L.LatLng): Point {
  return { x: Math.floor(lng), y: Math.floor(lat) };
}

/** The map's camera and its controls. Layers draw on `leaflet`. */
export class WorldMap {
  readonly element = getElement("map", HTMLElement);
  readonly leaflet = L.map(this.element, {
    crs: TILE_CRS,
    center: [0, 0],
    zoom: DEFAULT_ZOOM,
    minZoom: MIN_ZOOM,
    maxZoom: MAX_ZOOM,
    attributionControl: false,
    zoomControl: false,
    fadeAnimation: false,
    trackResize: false,
    keyboard: false,
    wheelPxPerZoomLevel: 120,
  });
  readonly #spawn = L.marker([0, 0], {
    icon: L.divIcon({
      className: "spawn",
      iconSize: [SPAWN_RING_PIXELS, SPAWN_RING_PIXELS],
    }),
    interactive: false,
    keyboard: false,
  });

  constructor() {
    const zoomIn = bindButton("zoom-in", () => this.leaflet.zoomIn());
    const zoomOut = bindButton("zoom-out", () => this.leaflet.zoomOut());
    const showZoom = (): void => {
      const { zoom } = this.camera;
      getElement("scale", HTMLElement).textContent =
        zoom < 0 ? `1:${2 ** -zoom}` : `${2 ** zoom}:1`;
      zoomIn.ariaDisabled = String(zoom === MAX_ZOOM);
      zoomOut.ariaDisabled = String(zoom === MIN_ZOOM);
    };
    showZoom();
    this.leaflet.on("zoomend", showZoom);

    this.element.tabIndex = 0;
    this.element.addEventListener("keydown", (event) => {
      if (
        !event.ctrlKey &&
        !event.metaKey &&
        !event.altKey &&
        this.#handleKey(event)
      )
        event.preventDefault();
    });
    new ResizeObserver(() =>
      this.leaflet.invalidateSize({ animate: false }),
    ).observe(this.element);
  }

  get camera(): Camera {
    return {
      ...toTile(this.leaflet.getCenter()),
      zoom: Math.round(this.leaflet.getZoom()),
    };
  }

  set camera(camera: Camera) {
    this.leaflet.setView(getTileCenter(camera), camera.zoom, {
      animate: false,
    });
  }

  get pixelsPerTile(): number {
    return 2 ** this.leaflet.getZoom();
  }

  /** The visible area, in fractional tile coordinates. */
  get view(): Rect {
    const bounds = this.leaflet.getBounds();
    const [x, y] = [bounds.getWest(), bounds.getSouth()];
    return { x, y, width: bounds.getEast() - x, height: bounds.getNorth() - y };
  }

  showSpawn(spawn: Point | undefined): void {
    if (spawn) this.#spawn.setLatLng(getTileCenter(spawn)).addTo(this.leaflet);
    else this.#spawn.remove();
  }

  /**
   * Fits a bounded world to the screen, or centers an endless one on its spawn.
   */
  fitWorld(world: World, zoom = this.#computeFitZoom(world)): void {
    const bounds = getBounds(world);
    const center = getCenter(bounds);
    const target = world.spawn ?? { x: 0, y: 0 };
    // Center on `target`, clamped to minimize empty space beyond the world's
    // bounds.
    const computeCenter = (
      axis: "x" | "y",
      dimension: "width" | "height",
    ): number => {
      const visibleTiles =
        (this.leaflet.getSize()[axis] - 2 * MARGIN_PIXELS) / 2 ** zoom;
      const slack = Math.max(0, bounds[dimension] - visibleTiles) / 2;
      return Math.floor(
        clamp(target[axis], center[axis] - slack, center[axis] + slack),
      );
    };
    this.camera = {
      x: computeCenter("x", "width"),
      y: computeCenter("y", "height"),
      zoom,
    };
  }

  #computeFitZoom({ width, height }: World): number {
    if (!height) return DEFAULT_ZOOM;
    const size = this.leaflet.getSize();
    const computeZoom = (pixels: number, tiles: number): number =>
      Math.floor(Math.log2(pixels / tiles));
    const fitZoom = Math.min(
      computeZoom(size.x, width),
      computeZoom(size.y, height),
    );
    return width && fitZoom >= MIN_ZOOM
      ? Math.min(fitZoom, 5)
      : clamp(computeZoom(size.y, height), DEFAULT_ZOOM, 5);
  }

  /**
   * Returns whether `key` was handled. Replaces Leaflet's keyboard handler,
   * which pans by pixels and cannot reach every tile.
   */
  #handleKey({ key, shiftKey }: KeyboardEvent): boolean {
    const { x, y, zoom } = this.camera;
    const step = shiftKey ? Math.max(1, 2 ** -zoom) : 2 ** (MAX_ZOOM - zoom);
    const cameraByKey: Partial<Record<string, Camera>> = {
      ArrowLeft: { x: x - step, y, zoom },
      ArrowRight: { x: x + step, y, zoom },
      ArrowUp: { x, y: y - step, zoom },
      ArrowDown: { x, y: y + step, zoom },
      "+": { x, y, zoom: zoom + 1 },
      "=": { x, y, zoom: zoom + 1 },
      "-": { x, y, zoom: zoom - 1 },
    };
    if (cameraByKey[key]) this.camera = cameraByKey[key];
    return key in cameraByKey;
  }
}
