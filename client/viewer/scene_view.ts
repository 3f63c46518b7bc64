import { Brush } from "./brush.js";
import { bindButton } from "./dom.js";
import { Legend } from "./legend.js";
import type { Camera, ViewerState } from "./url_state.js";
import { LiveView } from "./live_view.js";
import { notify, notifyError } from "./notifications.js";
import { MapImageLayer } from "./map_image_layer.js";
import type { Scene } from "./scene.js";
import { WorldMap } from "./world_map.js";

// Minimum zoom for showing a search result: single tiles are distinguishable.
const MIN_LOCATE_ZOOM = 3;

export interface SceneEvents {
  onMove: () => void;
  onOutdated: () => void;
  onFailure: (error: unknown) => void;
}

/** Displays one world: the map with its layers, legend and brush. */
export class SceneView {
  scene?: Scene;
  readonly #map = new WorldMap();
  readonly #imageLayer: MapImageLayer;
  readonly #live: LiveView;
  readonly #brush: Brush;
  readonly #legend = new Legend({
    onTile: (brushTile) => {
      if (this.#brush.active) this.#brush.brushTile = brushTile;
      else
        void this.#goToNearest(
          `${brushTile.layer.name}.${brushTile.tile.name}`,
        );
    },
    onObject: (kind) => void this.#goToNearest(kind),
  });

  constructor({ onMove, onOutdated, onFailure }: SceneEvents) {
    this.#imageLayer = new MapImageLayer(this.#map, onFailure);
    const onEdited = this.#imageLayer.refresh.bind(this.#imageLayer);
    this.#live = new LiveView(this.#map, { onEdited, onOutdated, onFailure });
    this.#brush = new Brush(this.#map, this.#live, () => {
      this.#legend.highlight(
        this.#brush.active ? this.#brush.brushTile : undefined,
      );
    });
    this.#map.leaflet.on("moveend", onMove);
    bindButton("go-to-spawn", () => {
      const { spawn, noSpawnReason = "there is no world" } =
        this.scene?.world ?? {};
      if (spawn)
        this.#map.camera = { x: spawn.x, y: spawn.y, zoom: this.camera.zoom };
      else notify(`No spawn: ${noSpawnReason}`);
    });
  }

  get camera(): Camera {
    return this.#map.camera;
  }

  /**
   * Resolves when `scene` is drawn. Without `camera`, the view is refitted if
   * the world changed.
   */
  show(
    scene: Scene,
    state: ViewerState,
    editable: boolean,
    camera?: Camera,
  ): Promise<void> {
    const { world } = scene;
    if (camera) this.#map.camera = camera;
    else this.#fitIfWorldChanged(scene);
    if (scene !== this.scene) this.#live.stop();
    this.scene = scene;
    this.#map.showSpawn(state.hideObjects ? undefined : world.spawn);
    this.#live.showObjects = !state.hideObjects;
    this.#legend.show(world);
    this.#brush.setLayers(editable ? world.layers : []);
    return this.#imageLayer.draw(scene, state);
  }

  /**
   * Separate from `show`, so that intermediate slider values open no
   * connection.
   */
  watch(): void {
    if (this.scene) void this.#live.watch(this.scene);
  }

  #fitIfWorldChanged({ world, name }: Scene): void {
    const previous = this.scene?.world;
    if (
      previous?.recipe !== world.recipe ||
      previous.width !== world.width ||
      previous.height !== world.height
    ) {
      this.#map.fitWorld(world);
    } else if (
      previous.seed !== world.seed ||
      (!world.seed && name.name !== this.scene?.name.name)
    ) {
      this.#map.fitWorld(world, this.camera.zoom);
    }
  }

  async #goToNearest(kind: string): Promise<void> {
    const { scene, camera } = this;
    if (!scene) return;
    try {
      const origin = { x: camera.x, y: camera.y };
      const { position, maxDistance } = await scene.server.chunks.locate({
        world: scene.name,
        kind,
        origin,
      });
      if (scene !== this.scene) return;
      if (position)
        this.#map.camera = {
          x: position.x,
          y: position.y,
          zoom: Math.max(camera.zoom, MIN_LOCATE_ZOOM),
        };
      notify(
        position
          ? `The nearest ${kind} is at ${position.x}, ${position.y}`
          : `No ${kind} within ${maxDistance} tiles`,
      );
      this.#live.pointer.moveTo(position);
    } catch (error) {
      notifyError(error);
    }
  }
}
