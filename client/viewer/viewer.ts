import {
  Code,
  ConnectError,
  isTransient,
  type Recipe,
  type WorldName,
} from "@terrane/client";

import {
  fetchAccess,
  createGuestAccess,
  loadToken,
  saveToken,
} from "./access.js";
import { AccessPanel } from "./access_panel.js";
import {
  parseUrlState,
  writeUrlState,
  type Camera,
  type ViewerState,
} from "./url_state.js";
import { notify, notifyError, showErrorBanner } from "./notifications.js";
import { RedrawScheduler } from "./redraw_scheduler.js";
import { loadDraft, RecipeEditor } from "./recipe_editor.js";
import type { Scene } from "./scene.js";
import { SceneView } from "./scene_view.js";
import { SettingsPanel } from "./settings_panel.js";
import { DisplayPanel } from "./display_panel.js";
import { WorldPanel } from "./world_panel.js";

const RETRY_DELAY_MS = 2000;
// Browsers rate-limit history.replaceState.
const URL_UPDATE_DEBOUNCE_MS = 200;
const WATCH_DEBOUNCE_MS = 150;

/** Synchronizes the map, the panels and the URL with the ViewerState. */
export class Viewer {
  #state = parseUrlState(location.href).state;
  /** The camera from the URL, until its world is displayed. */
  #pendingCamera?: Camera;
  #access = createGuestAccess();
  /** While these counts differ, the recipes and the scene must be refetched. */
  #requestedReloadCount = 1;
  #completedReloadCount = 0;
  #draft?: { text: string; recipe?: Recipe };
  #urlUpdateTimer?: number;
  #watchOrRetryTimer?: number;

  readonly #updateState = (change: Partial<ViewerState>): void => {
    this.#state = { ...this.#state, ...change };
    this.#showPanels();
    this.#redrawScheduler.requestRedraw();
  };

  readonly #reload = (): void => {
    this.#requestedReloadCount++;
    this.#redrawScheduler.requestRedraw();
  };

  readonly #redrawScheduler = new RedrawScheduler(async (signal) => {
    clearTimeout(this.#watchOrRetryTimer);
    try {
      await this.#draw(signal);
    } catch (error) {
      if (!signal.aborted) this.#handleError(error);
    }
  });
  readonly #view = new SceneView({
    onMove: this.#scheduleUrlUpdate.bind(this),
    onOutdated: this.#reload,
    onFailure: (error) => {
      // The recipe file changed, so the pinned fingerprint no longer matches.
      if (ConnectError.from(error).code === Code.FailedPrecondition)
        this.#reload();
      else this.#handleError(error);
    },
  });
  readonly #settingsPanel = new SettingsPanel((settings) => {
    this.#updateState({ settings });
  });
  readonly #displayPanel = new DisplayPanel(this.#updateState);
  readonly #editor = new RecipeEditor({
    onChange: () => {
      this.#updateState({});
    },
    onAccessDenied: () => {
      notify("Editing a recipe needs the admin token");
      this.#accessPanel.promptForToken();
    },
  });
  readonly #worldPanel = new WorldPanel({
    onChange: this.#updateState,
    onCode: (code) => void this.#openCode(code).catch(notifyError),
    onSeed: (seed) => void this.#openSeed(seed),
  });
  readonly #accessPanel = new AccessPanel({
    onToken: (token) => void this.#useToken(token).catch(notifyError),
    onForget: this.#forgetToken.bind(this),
    onSave: (name) => void this.#saveWorld(name).catch(notifyError),
  });

  openUrl(url: string): void {
    const { state, camera } = parseUrlState(url);
    this.#pendingCamera = camera;
    this.#updateState(state);
    void this.#tryOpenAsCode(state.seed);
  }

  writeUrlState(): void {
    writeUrlState(
      this.#state,
      this.#pendingCamera ?? (this.#view.scene && this.#view.camera),
    );
  }

  #scheduleUrlUpdate(): void {
    clearTimeout(this.#urlUpdateTimer);
    this.#urlUpdateTimer = window.setTimeout(
      this.writeUrlState.bind(this),
      URL_UPDATE_DEBOUNCE_MS,
    );
  }

  get #editableRecipe(): string {
    return this.#access.role === "admin" && !this.#state.savedWorld
      ? this.#state.recipe
      : "";
  }

  get #recipe(): Recipe | undefined {
    if (this.#state.savedWorld) return undefined;
    const recipes = [
      ...(loadDraft(this.#editableRecipe) ? [this.#draft?.recipe] : []),
      ...this.#access.recipes,
    ];
    return recipes.find((recipe) => recipe?.name === this.#state.recipe);
  }

  get #worldName(): WorldName {
    const { savedWorld, recipe, seed, settings } = this.#state;
    return savedWorld
      ? { name: savedWorld }
      : { recipe, seed, settings, recipeText: loadDraft(this.#editableRecipe) };
  }

  #showPanels(): void {
    const { savedWorld, settings } = this.#state;
    this.#worldPanel.show(this.#access, this.#state, this.#recipe);
    this.#settingsPanel.show(
      this.#recipe?.settings ?? [],
      savedWorld ? {} : settings,
    );
    this.#accessPanel.show(this.#access, savedWorld !== "");
    this.#editor.setRecipe(this.#access.server, this.#editableRecipe);
    this.#scheduleUrlUpdate();
  }

  async #draw(signal: AbortSignal): Promise<void> {
    const scene = await this.#resolveScene(signal);
    const { world } = scene;
    // Drop any stage or hidden layer that the new world does not have.
    const { stage, hiddenLayers } = this.#state;
    const state = {
      ...this.#state,
      stage: world.stages.includes(stage) ? stage : "",
      hiddenLayers: hiddenLayers.filter((name) =>
        world.layers.some((layer) => layer.name === name),
      ),
    };
    const camera = this.#pendingCamera;
    if (!this.#redrawScheduler.hasPendingRun) {
      this.#state = state;
      this.#pendingCamera = undefined;
    }
    this.#showPanels();
    this.#displayPanel.show(world, this.#state);
    this.#worldPanel.showCode(world.code);
    this.#editor.showError("");
    showErrorBanner("");
    document.title = `${scene.name.name ?? `${world.recipe} ${world.seed}`} · Terrane`;

    const editable =
      scene.name.name !== undefined && this.#access.role !== "reader";
    const drawn = this.#view.show(scene, state, editable, camera);
    this.#watchOrRetryTimer = window.setTimeout(
      this.#view.watch.bind(this.#view),
      editable ? 0 : WATCH_DEBOUNCE_MS,
    );
    await drawn;
  }

  async #resolveScene(signal: AbortSignal): Promise<Scene> {
    const reloadCount = this.#requestedReloadCount;
    const outdated = reloadCount !== this.#completedReloadCount;
    if (outdated) {
      const access = await fetchAccess(loadToken());
      signal.throwIfAborted();
      this.#access = access;
      this.#showPanels();
    }
    await this.#refreshDraft(signal);
    const [name, currentScene] = [this.#worldName, this.#view.scene];
    const isSameWorld =
      currentScene?.server.token === this.#access.server.token &&
      JSON.stringify(currentScene.name) === JSON.stringify(name);
    if (isSameWorld && !outdated) return currentScene;

    const { server } = this.#access;
    const world = await server.describe(name, { signal });
    signal.throwIfAborted();
    this.#completedReloadCount = reloadCount;
    // Reusing the scene preserves its connection and its pending edits.
    return isSameWorld && currentScene.world.fingerprint === world.fingerprint
      ? currentScene
      : { server, name, world };
  }

  /**
   * Fetches the draft's settings, and drops values of settings that it lacks.
   */
  async #refreshDraft(signal: AbortSignal): Promise<void> {
    const name = this.#editableRecipe;
    const text = loadDraft(name);
    if (text === (this.#draft?.text ?? "")) return;
    const response = text
      ? await this.#access.server.worlds.listRecipes(
          { name, recipeText: text },
          { signal },
        )
      : undefined;
    this.#draft = { text, recipe: response?.recipes[0] };
    const validSettings = Object.entries(this.#state.settings).filter(
      ([key]) =>
        this.#recipe?.settings.some((setting) => setting.name === key) ?? true,
    );
    this.#state = {
      ...this.#state,
      settings: Object.fromEntries(validSettings),
    };
  }

  #handleError(error: unknown): void {
    const { code, rawMessage } = ConnectError.from(error);
    if (code === Code.Unauthenticated && loadToken()) {
      notifyError(error);
      saveToken("");
      this.#access = createGuestAccess();
      this.#showPanels();
      this.#reload();
      return;
    }
    showErrorBanner(this.#editor.showError(rawMessage) ? "" : rawMessage);
    if (code === Code.Unauthenticated) this.#accessPanel.promptForToken();
    if (!isTransient(error)) return;
    clearTimeout(this.#watchOrRetryTimer);
    this.#watchOrRetryTimer = window.setTimeout(this.#reload, RETRY_DELAY_MS);
  }

  async #openCode(code: string): Promise<void> {
    const { recipe, seed, settings } = await this.#access.server.describe({
      code,
    });
    this.#updateState({ recipe, seed, settings });
  }

  /**
   * Accepts a seed code in the seed field; check digits distinguish the two.
   */
  async #openSeed(seed: string): Promise<void> {
    if (!(await this.#tryOpenAsCode(seed))) this.#updateState({ seed });
  }

  /** Returns whether `seed` is a seed code, and if so tells the user. */
  async #tryOpenAsCode(seed: string): Promise<boolean> {
    if (!/\w-\w{8}/.test(seed)) return false;
    try {
      await this.#openCode(seed);
      notify("That is a seed code, not a seed; showing its world");
      return true;
    } catch (error) {
      // A valid code, of a recipe that has since changed.
      const isCode = ConnectError.from(error).code === Code.FailedPrecondition;
      if (isCode) notifyError(error);
      return isCode;
    }
  }

  async #useToken(token: string): Promise<void> {
    const { role, savedWorlds } = await fetchAccess(token);
    if (role === "admin")
      notify("You can now edit recipes and open saved worlds");
    else this.#state.savedWorld = savedWorlds.join();
    saveToken(token);
    this.#reload();
  }

  /** Reloads the page, so that no data fetched with the token stays visible. */
  #forgetToken(): void {
    saveToken("");
    this.#state.savedWorld = "";
    this.writeUrlState();
    location.reload();
  }

  async #saveWorld(name: string): Promise<void> {
    await this.#access.server.worlds.createWorld({
      name,
      source: this.#worldName,
    });
    this.#state.savedWorld = name;
    this.#reload();
  }
}
