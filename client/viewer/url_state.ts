/** The world and display options that the user has selected. */
export interface ViewerState {
  /** Name of a saved world. Overrides `recipe`, `seed` and `settings`. */
  savedWorld: string;
  recipe: string;
  seed: string;
  settings: Record<string, string>;
  stage: string;
  hiddenLayers: string[];
  hideObjects: boolean;
}

/** The tile at the map's center, and a scale of 2^zoom pixels per tile. */
export interface Camera {
  x: number;
  y: number;
  zoom: number;
}

const SETTING_PREFIX = "set.";

export function parseUrlState(url: string): {
  state: ViewerState;
  camera?: Camera;
} {
  const fields = new URLSearchParams(new URL(url).hash.slice(1));
  const settings = [...fields]
    .filter(([key]) => key.startsWith(SETTING_PREFIX))
    .map(([key, value]) => [key.slice(SETTING_PREFIX.length), value] as const);
  const [x = NaN, y = NaN, zoom = NaN] = ["x", "y", "zoom"].map((key) =>
    parseFloat(fields.get(key) ?? ""),
  );
  return {
    state: {
      savedWorld: fields.get("world") ?? "",
      recipe: fields.get("recipe") ?? "overworld",
      seed: fields.get("seed") ?? "42",
      settings: Object.fromEntries(settings),
      stage: fields.get("stage") ?? "",
      hiddenLayers: fields.getAll("hide"),
      hideObjects: fields.get("objects") === "off",
    },
    camera: [x, y].every((value) => Math.abs(value) <= 2 ** 31)
      ? { x, y, zoom: zoom || 0 }
      : undefined,
  };
}

export function writeUrlState(state: ViewerState, camera?: Camera): void {
  const fields = new URLSearchParams(
    state.savedWorld
      ? { world: state.savedWorld }
      : { recipe: state.recipe, seed: state.seed },
  );
  if (!state.savedWorld) {
    for (const [name, value] of Object.entries(state.settings))
      fields.set(SETTING_PREFIX + name, value);
  }
  if (state.stage) fields.set("stage", state.stage);
  for (const layer of state.hiddenLayers) fields.append("hide", layer);
  if (state.hideObjects) fields.set("objects", "off");
  for (const key of ["x", "y", "zoom"] as const) {
    if (camera) fields.set(key, String(camera[key]));
  }
  history.replaceState(null, "", `#${fields.toString()}`);
}
