import type { Terrane } from "@terrane/client";

import { bindButton, getElement, createElement } from "./dom.js";
import { notifyError } from "./notifications.js";

const TYPING_DEBOUNCE_MS = 250;

function getDraftKey(recipe: string): string {
  return `recipe:${recipe}`;
}

/** Returns the edited text of `recipe` from sessionStorage, or "". */
export function loadDraft(recipe: string): string {
  return sessionStorage.getItem(getDraftKey(recipe)) ?? "";
}

export interface EditorEvents {
  onChange: () => void;
  /** The user tried to open the editor without the admin token. */
  onAccessDenied: () => void;
}

/** Edits a per-tab draft of a recipe. The server's recipe is never changed. */
export class RecipeEditor {
  readonly #pane = getElement("editor", HTMLElement);
  readonly #text = getElement("text", HTMLTextAreaElement);
  readonly #toggle = bindButton("edit-recipe", () => {
    if (this.#target) this.#setOpen(Boolean(this.#pane.hidden));
    else this.events.onAccessDenied();
  });
  readonly #error = bindButton("text-error", () => {
    this.#goToError();
  });
  #target?: { server: Terrane; recipe: string };
  #original = "";
  #errorLine = 0;
  #typingTimer?: number;

  constructor(private readonly events: EditorEvents) {
    this.#text.oninput = () => {
      this.#saveDraft();
    };
    this.#pane.onkeydown = ({ key }) => {
      if (key === "Escape") this.#setOpen(false);
    };
    bindButton("close-editor", () => {
      this.#setOpen(false);
    });
    bindButton("revert", () => {
      if (
        this.#text.value === this.#original ||
        !confirm("Discard your changes to this recipe?")
      )
        return;
      this.#text.value = this.#original;
      this.#saveDraft();
    });
    bindButton("download", () => {
      const href = URL.createObjectURL(new Blob([this.#text.value]));
      createElement("a", {
        href,
        download: `${this.#target?.recipe ?? ""}.toml`,
      }).click();
      URL.revokeObjectURL(href);
    });
  }

  /** Sets the editable `recipe`; "" if the user may not edit any. */
  setRecipe(server: Terrane, recipe: string): void {
    getElement("edited", HTMLElement).hidden = !loadDraft(recipe);
    if (recipe === (this.#target?.recipe ?? "")) return;
    this.#target = recipe ? { server, recipe } : undefined;
    if (this.#pane.hidden) return;
    if (recipe) void this.#load();
    else this.#setOpen(false);
  }

  /** Returns whether `message` has a line number and is now displayed. */
  showError(message: string): boolean {
    const [, line = "0", cause = ""] =
      /^recipe_text:(\d+): (.*)/s.exec(message) ?? [];
    this.#errorLine = Number(line);
    this.#error.textContent = `Line ${line}: ${cause}`;
    const lineHighlight = getElement("error-line", HTMLElement);
    lineHighlight.style.setProperty("--line-number", line);
    lineHighlight.hidden = this.#error.hidden = !cause;
    this.#text.ariaInvalid = String(Boolean(cause));
    if (!this.#pane.hidden) this.#updateLayout();
    return Boolean(cause) && !this.#pane.hidden;
  }

  #setOpen(open: boolean): void {
    this.#pane.hidden = !open;
    this.#toggle.ariaExpanded = String(open);
    (open ? this.#text : this.#toggle).focus();
    if (open) void this.#load();
    if (this.#errorLine) this.events.onChange();
  }

  async #load(): Promise<void> {
    const target = this.#target;
    if (!target) return;
    // Read-only while loading, or input would be saved to the wrong recipe.
    this.#text.readOnly = true;
    try {
      const { recipes } = await target.server.worlds.listRecipes({
        name: target.recipe,
      });
      if (target !== this.#target) return;
      // A textarea normalizes line endings, so normalize the original through
      // it too.
      this.#text.value = recipes[0]?.text ?? "";
      this.#original = this.#text.value;
      this.#text.value = loadDraft(target.recipe) || this.#original;
      this.#text.setSelectionRange(0, 0);
      this.#text.readOnly = false;
      getElement("editor-title", HTMLElement).textContent =
        `${target.recipe}.toml`;
      this.#updateLayout();
    } catch (error) {
      notifyError(error);
    }
  }

  #saveDraft(): void {
    const key = getDraftKey(this.#target?.recipe ?? "");
    if (this.#text.value === this.#original) sessionStorage.removeItem(key);
    // An empty recipe_text would select the server's recipe.
    else sessionStorage.setItem(key, this.#text.value || "\n");
    this.#updateLayout();
    clearTimeout(this.#typingTimer);
    this.#typingTimer = window.setTimeout(
      this.events.onChange,
      TYPING_DEBOUNCE_MS,
    );
  }

  #updateLayout(): void {
    const lines = this.#text.value.split("\n");
    this.#text.rows = lines.length + 2;
    this.#text.cols =
      lines.reduce((maxLength, line) => Math.max(maxLength, line.length), 0) +
      8;
    const lineNumbers = lines.map((_, index) => `${index + 1}\n`);
    const errorIndex = Math.max(0, this.#errorLine - 1);
    getElement("gutter", HTMLElement).replaceChildren(
      lineNumbers.slice(0, errorIndex).join(""),
      createElement(
        "mark",
        {},
        lineNumbers.slice(errorIndex, this.#errorLine).join(""),
      ),
      lineNumbers.slice(this.#errorLine).join(""),
    );
  }

  #goToError(): void {
    const precedingLines = this.#text.value.split("\n", this.#errorLine - 1);
    const start = precedingLines.reduce(
      (length, line) => length + line.length + 1,
      0,
    );
    this.#text.focus();
    this.#text.setSelectionRange(start, start);
    getElement("error-line", HTMLElement).scrollIntoView({
      block: "center",
      inline: "start",
    });
  }
}
