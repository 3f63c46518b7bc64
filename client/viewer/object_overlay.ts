import type { LiveWorld, ObjectKind, Rect, WorldObject } from "@terrane/client";

import { createElement } from "./dom.js";
import { getBounds, intersectRects, alignToGrid } from "./scene.js";
import { getContrastColor } from "./swatch.js";
import type { WorldMap } from "./world_map.js";

/** Minimum pixels per tile at which objects, glyphs and the grid are drawn. */
export const MIN_OBJECT_SCALE = 4;
const MIN_GLYPH_SCALE = 8;
const MIN_GRID_SCALE = 16;
const MIN_BADGE_RADIUS = 7;

/** Draws the tile grid and labeled objects over the map when zoomed in. */
export class ObjectOverlay {
  readonly #canvas = createElement("canvas", {
    className: "overlay",
    hidden: true,
  });
  #live?: LiveWorld;
  #showObjects = true;
  #zooming = false;

  constructor(private readonly map: WorldMap) {
    map.element.append(this.#canvas);
    map.leaflet.on("zoomanim zoomend move resize", ({ type }) => {
      if (type.startsWith("zoom")) this.#zooming = type === "zoomanim";
      this.#draw();
    });
  }

  show(live: LiveWorld | undefined, showObjects: boolean): void {
    this.#live = live;
    this.#showObjects = showObjects;
    this.#draw();
  }

  #draw(): void {
    const { view, pixelsPerTile: scale } = this.map;
    const [canvas, live] = [this.#canvas, this.#live];
    const context = canvas.getContext("2d");
    canvas.hidden = !live || this.#zooming || scale < MIN_OBJECT_SCALE;
    if (!context || !live || canvas.hidden) return;
    canvas.width = Math.round(view.width * scale * devicePixelRatio);
    canvas.height = Math.round(view.height * scale * devicePixelRatio);
    context.scale(devicePixelRatio, devicePixelRatio);
    const toScreenRect = ({ x, y, width, height }: Rect): Rect => ({
      x: (x - view.x) * scale,
      y: (y - view.y) * scale,
      width: width * scale,
      height: height * scale,
    });

    const visibleArea = intersectRects(
      getBounds(live.world),
      alignToGrid(view, 1),
    );
    if (visibleArea && scale >= MIN_GRID_SCALE)
      drawGrid(context, toScreenRect(visibleArea), scale);
    if (!this.#showObjects) return;
    const kinds = new Map(
      live.world.objectKinds.map((kind) => [kind.name, kind]),
    );
    const largestFirst = live
      .objectsIn(view)
      .sort((a, b) => b.width * b.height - a.width * a.height);
    for (const object of largestFirst) {
      const kind = kinds.get(object.kind);
      if (kind) drawObject(context, toScreenRect(object), object, kind);
    }
  }
}

function drawGrid(
  context: CanvasRenderingContext2D,
  { x, y, width, height }: Rect,
  step: number,
): void {
  context.fillStyle = "#00000018";
  for (let offset = 0; offset < width; offset += step)
    context.fillRect(x + offset, y, 1, height);
  for (let offset = 0; offset < height; offset += step)
    context.fillRect(x, y + offset, width, 1);
}

function drawObject(
  context: CanvasRenderingContext2D,
  box: Rect,
  object: WorldObject,
  kind: ObjectKind,
): void {
  const scale = box.width / object.width;
  if (kind.color && object.width * object.height === 1) {
    if (scale >= MIN_GLYPH_SCALE) drawBadge(context, box, kind);
    return;
  }
  context.setLineDash([5, 4]);
  context.strokeStyle = kind.color || "#ffffffb0";
  context.lineWidth = 1;
  context.strokeRect(box.x + 0.5, box.y + 0.5, box.width - 1, box.height - 1);
  context.setLineDash([]);

  context.font = "11px system-ui, sans-serif";
  const width = context.measureText(kind.name).width + 8;
  if (width > box.width) return;
  context.fillStyle = "#151b22c0";
  context.fillRect(box.x, box.y - 16, width, 16);
  context.fillStyle = "#fff";
  context.textAlign = "left";
  context.textBaseline = "middle";
  context.fillText(kind.name, box.x + 4, box.y - 8);
}

function drawBadge(
  context: CanvasRenderingContext2D,
  box: Rect,
  { color, glyph }: ObjectKind,
): void {
  const radius = Math.max(MIN_BADGE_RADIUS, box.width / 2);
  const [x, y] = [box.x + box.width / 2, box.y + box.height / 2];
  context.fillStyle = color;
  context.strokeStyle = "#000a";
  context.fillRect(x - radius, y - radius, 2 * radius, 2 * radius);
  context.strokeRect(
    x - radius + 0.5,
    y - radius + 0.5,
    2 * radius - 1,
    2 * radius - 1,
  );
  context.fillStyle = getContrastColor(color);
  context.font = `bold ${1.4 * radius}px system-ui, sans-serif`;
  context.textAlign = "center";
  context.textBaseline = "middle";
  context.fillText(glyph, x, y + 0.5);
}
