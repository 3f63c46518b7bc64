import type { Interceptor } from "@connectrpc/connect";

import type { WorldName } from "./messages.js";

const MAX_KEY_BYTES = 64;

/** Returns the key that a proxy hashes to route a world to one replica. */
export function getRoutingKey({
  name = "",
  code = "",
  seed = "",
}: WorldName): string {
  // A valid WorldRef sets exactly one of these.
  const bytes = new TextEncoder()
    .encode(name + code + seed)
    .subarray(0, MAX_KEY_BYTES);
  return String.fromCharCode(...bytes).replace(
    /[^\w.-]/g,
    (byte) =>
      `%${byte.charCodeAt(0).toString(16).toUpperCase().padStart(2, "0")}`,
  );
}

/** Sets the `terrane-world` header on each unary call that has a `world`. */
export const routeByWorld: Interceptor = (next) => (request) => {
  if (!request.stream && "world" in request.message && request.message.world) {
    request.header.set("terrane-world", getRoutingKey(request.message.world));
  }
  return next(request);
};
