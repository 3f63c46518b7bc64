import type { Access } from "./access.js";
import { bindButton, getElement, bindForm } from "./dom.js";

export interface AccessEvents {
  onToken: (token: string) => void;
  onForget: () => void;
  onSave: (name: string) => void;
}

function describeRole({ role, savedWorlds }: Access): string {
  if (role === "guest")
    return "A token opens saved worlds. The admin's also lets you edit recipes.";
  if (role === "admin") return "You have the admin token.";
  return `You are ${role === "reader" ? "a" : "an"} ${role} of ${savedWorlds.join()}.`;
}

/** The token form, and the admin's form for saving a world. */
export class AccessPanel {
  readonly #token = getElement("token", HTMLInputElement);
  readonly #signIn: HTMLElement;
  readonly #signOut: HTMLElement;
  readonly #save: HTMLElement;

  constructor({ onToken, onForget, onSave }: AccessEvents) {
    this.#signIn = bindForm("sign-in", () => {
      onToken(this.#token.value);
    });
    this.#signOut = bindButton("sign-out", onForget);
    this.#save = bindForm("save", () => {
      onSave(getElement("save-name", HTMLInputElement).value.trim());
    });
  }

  show(access: Access, worldIsSaved: boolean): void {
    const isGuest = access.role === "guest";
    getElement("role", HTMLElement).textContent = describeRole(access);
    if (!isGuest) this.#token.value = "";
    this.#signIn.hidden = !isGuest;
    this.#signOut.hidden = isGuest;
    this.#save.hidden = access.role !== "admin" || worldIsSaved;
  }

  promptForToken(): void {
    getElement("access", HTMLDetailsElement).open = true;
    this.#token.focus();
  }
}
