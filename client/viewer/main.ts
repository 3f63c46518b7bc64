import { bindButton } from "./dom.js";
import { notify } from "./notifications.js";
import { Viewer } from "./viewer.js";

const viewer = new Viewer();
viewer.openUrl(location.href);
// Use newURL: the viewer may already have overwritten `location` with its old
// state.
addEventListener("hashchange", ({ newURL }) => {
  viewer.openUrl(newURL);
});

async function copyLink(): Promise<void> {
  viewer.writeUrlState();
  try {
    await navigator.clipboard.writeText(location.href);
    notify("Link copied");
  } catch {
    // The Clipboard API is unavailable in an insecure context.
    notify("Copy the link from the address bar");
  }
}
bindButton("copy-link", () => void copyLink());

const panelToggle = bindButton("toggle-panel", () => {
  panelToggle.ariaExpanded = String(panelToggle.ariaExpanded === "false");
});
