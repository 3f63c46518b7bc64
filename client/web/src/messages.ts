import {
  create,
  fromBinary,
  toBinary,
  type MessageInitShape,
} from "@bufbuild/protobuf";
import { Code, ConnectError } from "@connectrpc/connect";

import {
  EditRequestSchema,
  type EditRequest,
} from "./gen/terrane/v1/edit_messages_pb.js";
import type { World, WorldRef } from "./gen/terrane/v1/world_pb.js";

/** A `WorldRef`, such as `{ seed: "42" }`, `{ code }` or `{ name: "home" }`. */
export type WorldName = Partial<Omit<WorldRef, "$typeName" | "$unknown">>;

/** An atomic set of changes. `requestId` is generated if omitted. */
export type Edit = Pick<
  MessageInitShape<typeof EditRequestSchema>,
  "tiles" | "objects" | "requestId"
>;

/**
 * Adds `world.fingerprint` to `name`, so that a call fails instead of returning
 * tiles of a different recipe.
 */
export function pinFingerprint(name: WorldName, world: World): WorldName {
  return { ...name, fingerprint: world.fingerprint };
}

/** The timestamp prefix makes ids sequential, and so cheap to index. */
function generateRequestId(): string {
  const toHex = (value: number, digits: number): string =>
    value.toString(16).padStart(digits, "0");
  const random = crypto.getRandomValues(new Uint32Array(3));
  return (
    toHex(Date.now(), 12) +
    Array.from(random, (word) => toHex(word, 8)).join("")
  );
}

/**
 * Returns a deep copy, so that all attempts are identical even if the caller
 * mutates `edit`. A value that protobuf cannot encode throws InvalidArgument
 * here and is not retried.
 */
export function createEditRequest(world: WorldName, edit: Edit): EditRequest {
  const { tiles, objects, requestId } = edit;
  const request = create(EditRequestSchema, {
    world,
    tiles,
    objects,
    requestId,
  });
  request.requestId ||= generateRequestId();
  try {
    return fromBinary(EditRequestSchema, toBinary(EditRequestSchema, request));
  } catch (error) {
    throw ConnectError.from(error, Code.InvalidArgument);
  }
}
