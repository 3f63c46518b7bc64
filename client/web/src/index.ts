export { Code, ConnectError } from "@connectrpc/connect";

export { Terrane, type TerraneOptions } from "./client.js";
export { isTransient } from "./errors.js";
export { LiveWorld, type LiveOptions, type LiveState } from "./live_world.js";
export { pinFingerprint, type Edit, type WorldName } from "./messages.js";
export type { ChunkCallbacks, Focus } from "./watch_state.js";
export { TileChunk, type Rect } from "./tile_chunk.js";

export {
  Encoding,
  type Object$ as WorldObject,
} from "./gen/terrane/v1/chunk_pb.js";
export { ChunkService } from "./gen/terrane/v1/chunk_service_pb.js";
export type { EditResponse } from "./gen/terrane/v1/edit_messages_pb.js";
export { Role } from "./gen/terrane/v1/token_messages_pb.js";
export type { Patch } from "./gen/terrane/v1/watch_messages_pb.js";
export {
  SettingType,
  type Recipe,
  type Setting,
} from "./gen/terrane/v1/world_messages_pb.js";
export type {
  Layer,
  ObjectKind,
  Tile,
  World,
} from "./gen/terrane/v1/world_pb.js";
export { WorldService } from "./gen/terrane/v1/world_service_pb.js";
