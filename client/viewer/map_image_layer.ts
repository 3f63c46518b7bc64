import { pinFingerprint, type Rect } from "@terrane/client";
import * as L from "leaflet";

import { createElement } from "./dom.js";
import type { ViewerState } from "./url_state.js";
import {
  getBounds,
  getCenter,
  containsRect,
  intersectRects,
  alignToGrid,
  getBoundingRect,
  type Scene,
} from "./scene.js";
import { MIN_ZOOM, type WorldMap } from "./world_map.js";

const IMAGE_SIZE_PIXELS = 512;
// Browsers open six connections per host; one is reserved for other calls.
const MAX_CONCURRENT_REQUESTS = 5;
// From this zoom up, request overhead dominates, so a request covers a row of
// images.
const MIN_ROW_BATCH_ZOOM = -1;
const IMAGE_SUBDIVISIONS = 32;

type RenderOptions = Pick<
  ViewerState,
  "stage" | "hiddenLayers" | "hideObjects"
>;

interface RenderSource extends Scene {
  options: RenderOptions;
}

interface MapImage {
  canvas: HTMLCanvasElement;
  area: Rect;
  zoom: number;
  /** The area that is up to date, or is being fetched. */
  validArea?: Rect;
  request?: AbortController;
  /** Leaflet keeps the previous zoom level's images until this is called. */
  onFirstDraw?: () => void;
}

/** The images that one RenderMap request covers. */
interface Batch {
  mapImages: MapImage[];
  area: Rect;
  zoom: number;
}

/** `rendered` is undefined if `mapImage` lies outside the world. */
function drawMapImage(
  mapImage: MapImage,
  rendered?: { image: ImageBitmap; area: Rect },
): void {
  const { canvas, area } = mapImage;
  const context = canvas.getContext("2d");
  const scale = canvas.width / area.width;
  context?.clearRect(0, 0, canvas.width, canvas.height);
  if (rendered)
    context?.drawImage(
      rendered.image,
      (rendered.area.x - area.x) * scale,
      (rendered.area.y - area.y) * scale,
    );
  mapImage.onFirstDraw?.();
  mapImage.onFirstDraw = undefined;
}

/**
 * When zoomed out, only the visible part of an image is fetched at first; the
 * rest is fetched if the map moves.
 */
function getAreaToFetch(
  { area, zoom, validArea }: MapImage,
  view: Rect,
): Rect | undefined {
  const visible = intersectRects(area, view);
  if (!visible || (validArea && containsRect(validArea, visible)))
    return undefined;
  return validArea || zoom > 0
    ? area
    : alignToGrid(visible, area.width / IMAGE_SUBDIVISIONS);
}

/**
 * Leaflet layer of RenderMap images. An image stays on screen until its
 * replacement arrives, which prevents flicker.
 */
export class MapImageLayer extends L.GridLayer {
  readonly #mapImages = new Map<HTMLElement, MapImage>();
  #source?: RenderSource;
  #activeRequestCount = 0;
  #onDrawn?: () => void;

  constructor(
    private readonly map: WorldMap,
    private readonly onError: (error: unknown) => void,
  ) {
    super({
      tileSize: IMAGE_SIZE_PIXELS,
      minZoom: MIN_ZOOM,
      updateWhenIdle: false,
      updateInterval: 50,
    });
    this.on("tileunload tileabort", (event) => {
      const { tile } = event as L.TileEvent;
      const request = this.#mapImages.get(tile)?.request;
      this.#mapImages.delete(tile);
      if (!this.#mapImages.values().some((other) => other.request === request))
        request?.abort();
    });
    map.leaflet.on("move", () => {
      this.#scheduleFetch();
    });
    this.addTo(map.leaflet);
  }

  /** Resolves when every visible image has been drawn or has failed. */
  draw(
    scene: Scene,
    { stage, hiddenLayers, hideObjects }: RenderOptions,
  ): Promise<void> {
    this.#source = { ...scene, options: { stage, hiddenLayers, hideObjects } };
    for (const mapImage of this.#mapImages.values()) mapImage.request?.abort();
    this.refresh();
    this.#onDrawn?.();
    return new Promise((resolve) => (this.#onDrawn = resolve));
  }

  /** Invalidates and refetches `area`, or all images if it is omitted. */
  refresh(area?: Rect): void {
    for (const mapImage of this.#mapImages.values()) {
      if (!area || intersectRects(area, mapImage.area))
        mapImage.validArea = undefined;
    }
    this.#scheduleFetch();
  }

  protected override createTile(
    { x, y, z }: L.Coords,
    done: L.DoneCallback,
  ): HTMLElement {
    const side = IMAGE_SIZE_PIXELS / 2 ** z;
    // When zoomed in, the browser upscales an image of one pixel per tile.
    const pixels = Math.min(side, IMAGE_SIZE_PIXELS);
    const canvas = createElement("canvas", {
      className: "map-image",
      width: pixels,
      height: pixels,
    });
    this.#mapImages.set(canvas, {
      canvas,
      area: { x: x * side, y: y * side, width: side, height: side },
      zoom: z,

      onFirstDraw: () => {
        done(undefined, canvas);
      },
    });
    this.#scheduleFetch();
    return canvas;
  }

  /**
   * Defers to a microtask, to coalesce related changes such as world and
   * camera.
   */
  #scheduleFetch(): void {
    queueMicrotask(() => {
      this.#fetchNearest();
    });
  }

  #fetchNearest(): void {
    const source = this.#source;
    if (!source) return;
    const { view, camera } = this.map;
    const getDistance = ({ area }: Batch): number => {
      const { x, y } = getCenter(area);
      return Math.hypot(x - camera.x, y - camera.y);
    };
    const batches = new Map<unknown, Batch>();
    for (const mapImage of this.#mapImages.values()) {
      const part =
        !mapImage.request &&
        mapImage.zoom === camera.zoom &&
        getAreaToFetch(mapImage, view);
      if (!part) continue;
      const key =
        mapImage.zoom >= MIN_ROW_BATCH_ZOOM ? mapImage.area.y : mapImage;
      const { mapImages = [], area = part } = batches.get(key) ?? {};
      batches.set(key, {
        mapImages: [...mapImages, mapImage],
        area: getBoundingRect(area, part),
        zoom: mapImage.zoom,
      });
    }
    const nearestFirst = [...batches.values()].sort(
      (a, b) => getDistance(a) - getDistance(b),
    );
    for (const batch of nearestFirst.slice(
      0,
      MAX_CONCURRENT_REQUESTS - this.#activeRequestCount,
    )) {
      void this.#fetchBatch(batch, source);
    }
    this.map.element.ariaBusy = String(this.#activeRequestCount > 0);
    if (this.#activeRequestCount === 0) this.#onDrawn?.();
  }

  async #fetchBatch(
    batch: Batch,
    { server, name, world, options }: RenderSource,
  ): Promise<void> {
    const request = new AbortController();
    const { signal } = request;
    for (const mapImage of batch.mapImages) {
      mapImage.request = request;
      mapImage.validArea = batch.area;
    }
    this.#activeRequestCount++;
    try {
      const area = intersectRects(batch.area, getBounds(world));
      const tilesPerPixel = 2 ** Math.max(0, -batch.zoom);
      const response = await (area &&
        server.chunks.renderMap(
          {
            world: pinFingerprint(name, world),
            area,
            tilesPerPixel,
            ...options,
          },
          { signal },
        ));
      const image =
        response && (await createImageBitmap(new Blob([response.png.slice()])));
      signal.throwIfAborted();
      for (const mapImage of batch.mapImages)
        drawMapImage(mapImage, area && image && { image, area });
      image?.close();
    } catch (error) {
      if (!signal.aborted) this.onError(error);
    }
    for (const mapImage of batch.mapImages) mapImage.request = undefined;
    this.#activeRequestCount--;
    this.#fetchNearest();
  }
}
