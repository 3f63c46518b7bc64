import {
  LiveWorld,
  type ConnectError,
  type Focus,
  type LiveState,
  type Rect,
  type TileChunk,
} from "@terrane/client";

import { getElement } from "./dom.js";
import { MIN_OBJECT_SCALE, ObjectOverlay } from "./object_overlay.js";
import { Pointer } from "./pointer.js";
import { showTileInspector } from "./tile_inspector.js";
import {
  getBounds,
  getCenter,
  intersectRects,
  createSquare,
  type Scene,
} from "./scene.js";
import type { WorldMap } from "./world_map.js";

// Covers a full-HD screen at one pixel per tile.
const MAX_RADIUS = 16;
const STATE_LABELS = {
  connecting: "Reconnecting",
  live: "Live",
  failed: "Offline",
  closed: "",
};

export interface LiveViewEvents {
  /** The map images of `area` are stale. */
  onEdited: (area: Rect) => void;
  /** Everything may be stale, after a reconnection or a recipe update. */
  onOutdated: () => void;
  onFailure: (error: unknown) => void;
}

/**
 * Watches the chunks needed for the tile inspector, the object overlay and a
 * saved world's edits.
 */
export class LiveView {
  readonly pointer: Pointer;
  live?: LiveWorld;
  readonly #overlay: ObjectOverlay;
  readonly #connection = getElement("connection", HTMLElement);
  #watched?: { scene: Scene; controller: AbortController };
  #showObjects = true;
  #animationFrame?: number;

  constructor(
    private readonly map: WorldMap,
    private readonly events: LiveViewEvents,
  ) {
    const follow = this.#follow.bind(this);
    this.pointer = new Pointer(map, () => {
      follow();
      showTileInspector(this.pointer.tile, this.live);
    });
    this.#overlay = new ObjectOverlay(map);
    map.leaflet.on("moveend", follow);
  }

  set showObjects(show: boolean) {
    this.#showObjects = show;
    this.#scheduleRender();
  }

  stop(): void {
    this.#watched?.controller.abort();
    this.#watched = this.live = undefined;
    this.#connection.hidden = true;
    this.#scheduleRender();
  }

  async watch(scene: Scene): Promise<void> {
    if (this.#watched?.scene === scene && this.live?.state !== "failed") return;
    this.stop();
    const controller = new AbortController();
    const { signal } = controller;
    this.#watched = { scene, controller };
    const scheduleRender = this.#scheduleRender.bind(this);
    const drawnRevisions = new Map<string, bigint>();
    const onChunkUpdated = ({ x, y, revision, area }: TileChunk): void => {
      if (revision !== (drawnRevisions.get(`${x},${y}`) ?? 0n)) {
        drawnRevisions.set(`${x},${y}`, revision);
        this.events.onEdited(area);
      }
      scheduleRender();
    };
    let wasDisconnected = false;
    const onState = (state: LiveState, cause?: ConnectError): void => {
      this.#connection.hidden =
        state === "closed" || (state === "live" && !scene.name.name);
      this.#connection.dataset.state = state;
      this.#connection.textContent = STATE_LABELS[state];
      if (state === "failed") this.events.onFailure(cause);
      if (state === "live" && wasDisconnected) this.events.onOutdated();
      wasDisconnected = state === "connecting";
    };
    try {
      this.live = await LiveWorld.open(scene.server, scene.name, {
        signal,
        onState,
        onChunk: onChunkUpdated,
        onChange: onChunkUpdated,
      });
      this.#follow();
      scheduleRender();
    } catch (error) {
      if (signal.aborted) return;
      this.stop();
      this.events.onFailure(error);
    }
  }

  #follow(): void {
    if (!this.live) return;
    const { world } = this.live;
    const { tile } = this.pointer;
    const followViewport =
      Boolean(this.#watched?.scene.name.name) ||
      this.map.pixelsPerTile >= MIN_OBJECT_SCALE;
    const targets: Focus[] = [];
    for (const requested of [
      followViewport && this.map.view,
      tile && createSquare(tile, 1),
    ]) {
      const area = requested && intersectRects(requested, getBounds(world));
      if (!area) continue;
      const chunkSpan = Math.max(
        area.width / world.chunkWidth,
        area.height / world.chunkHeight,
      );
      targets.push({
        ...getCenter(area),
        radius: Math.min(MAX_RADIUS, Math.ceil(chunkSpan / 2)),
      });
    }
    this.live.follow(...targets);
  }

  #scheduleRender(): void {
    if (this.#animationFrame !== undefined) return;
    this.#animationFrame = requestAnimationFrame(() => {
      this.#animationFrame = undefined;
      showTileInspector(this.pointer.tile, this.live);
      this.#overlay.show(this.live, this.#showObjects);
    });
  }
}
