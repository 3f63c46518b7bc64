import { ConnectError } from "@terrane/client";

import { getElement } from "./dom.js";

const errorBanner = getElement("error-banner", HTMLElement);
const notice = getElement("notice", HTMLElement);
let noticeTimer: number | undefined;

/** Shows `text` as a persistent error; an empty string hides the banner. */
export function showErrorBanner(text: string): void {
  errorBanner.textContent = text;
  errorBanner.hidden = !text;
}

/** Shows `text` as a temporary notification. */
export function notify(text: string, kind: "info" | "error" = "info"): void {
  notice.textContent = text;
  notice.className = kind;
  notice.hidden = false;
  clearTimeout(noticeTimer);
  noticeTimer = window.setTimeout(
    () => (notice.hidden = true),
    kind === "error" ? 8000 : 3000,
  );
}

export function notifyError(error: unknown): void {
  notify(ConnectError.from(error).rawMessage, "error");
}
