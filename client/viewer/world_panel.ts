import type { Recipe } from "@terrane/client";

import type { Access } from "./access.js";
import { bindButton, getElement, setOptions } from "./dom.js";
import type { ViewerState } from "./url_state.js";

export interface WorldEvents {
  onChange: (change: Partial<ViewerState>) => void;
  onSeed: (seed: string) => void;
  onCode: (code: string) => void;
}

/** Selects a saved world, or a recipe and a seed. */
export class WorldPanel {
  readonly #savedWorld = getElement("saved", HTMLSelectElement);
  readonly #recipe = getElement("recipe", HTMLSelectElement);
  readonly #seed = getElement("seed", HTMLInputElement);
  readonly #code = getElement("code", HTMLInputElement);
  #displayedSeed?: string;
  #displayedCode?: string;

  constructor({ onChange, onSeed, onCode }: WorldEvents) {
    this.#savedWorld.onchange = () => {
      onChange({ savedWorld: this.#savedWorld.value });
    };
    this.#recipe.onchange = () => {
      onChange({ recipe: this.#recipe.value, settings: {} });
    };
    this.#seed.onchange = () => {
      this.#displayedSeed = undefined;
      onSeed(this.#seed.value);
    };
    this.#code.onchange = () => {
      this.#displayedCode = undefined;
      onCode(this.#code.value);
    };
    this.#code.onfocus = () => {
      this.#code.select();
    };
    bindButton("random-seed", () => {
      onChange({ seed: crypto.getRandomValues(new Uint32Array(1)).join() });
    });
  }

  show(access: Access, state: ViewerState, recipe: Recipe | undefined): void {
    const worldNames = [
      ...new Set(["", ...access.savedWorlds, state.savedWorld]),
    ];
    setOptions(
      this.#savedWorld,
      worldNames.map((name) => [name, name || "From a recipe"]),
      state.savedWorld,
    );
    getElement("saved-field", HTMLElement).hidden = worldNames.length === 1;
    getElement("source", HTMLElement).hidden = state.savedWorld !== "";

    setOptions(
      this.#recipe,
      access.recipes.map(({ name }) => [name, name]),
      state.recipe,
    );
    getElement("about", HTMLElement).textContent = recipe?.about ?? "";
    // A redraw that finishes late must not overwrite text that is being typed.
    if (state.seed !== this.#displayedSeed)
      this.#seed.value = this.#displayedSeed = state.seed;
  }

  showCode(code: string): void {
    if (code !== this.#displayedCode)
      this.#code.value = this.#displayedCode = code;
  }
}
