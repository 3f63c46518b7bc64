import { decompress } from "fzstd";

import { createProtocolError } from "./errors.js";
import {
  Encoding,
  type Chunk,
  type Object$ as WorldObject,
} from "./gen/terrane/v1/chunk_pb.js";
import type { Patch } from "./gen/terrane/v1/watch_messages_pb.js";
import type { World } from "./gen/terrane/v1/world_pb.js";

/** A rectangle of tiles. */
export interface Rect {
  x: number;
  y: number;
  width: number;
  height: number;
}

export function intersects(a: Rect, b: Rect): boolean {
  return (
    a.x < b.x + b.width &&
    b.x < a.x + a.width &&
    a.y < b.y + b.height &&
    b.y < a.y + a.height
  );
}

function decompressTiles(chunk: Chunk): Uint8Array {
  if (chunk.encoding === Encoding.NONE) return chunk.tiles;
  try {
    return decompress(chunk.tiles);
  } catch {
    throw createProtocolError("corrupt tile data", chunk);
  }
}

function decodeLayers(world: World, chunk: Chunk): Uint16Array[] {
  const bytes = decompressTiles(chunk);
  const tileCount = world.chunkWidth * world.chunkHeight;
  const expectedSize = world.layers.reduce(
    (sum, layer) => sum + tileCount * layer.bytesPerTile,
    0,
  );
  if (bytes.length !== expectedSize)
    throw createProtocolError(
      `${bytes.length} bytes of tiles instead of ${expectedSize}`,
      chunk,
    );

  const view = new DataView(bytes.buffer, bytes.byteOffset, expectedSize);
  let offset = 0;
  return world.layers.map(({ bytesPerTile }) => {
    const ids = new Uint16Array(tileCount);
    if (bytesPerTile === 1) {
      ids.set(bytes.subarray(offset, offset + tileCount));
    } else {
      for (let i = 0; i < tileCount; i++)
        ids[i] = view.getUint16(offset + 2 * i, true);
    }
    offset += tileCount * bytesPerTile;
    return ids;
  });
}

/** A decoded chunk. */
export class TileChunk {
  /** Chunk column. */
  readonly x: number;
  /** Chunk row. */
  readonly y: number;
  /** Bounds, in world tile coordinates. */
  readonly area: Rect;
  /** Row-major tile ids, one array for each of `World.layers`. */
  readonly layers: readonly Uint16Array[];
  /** The objects that overlap this chunk, unclipped and sorted by id. */
  objects: readonly WorldObject[];
  hash: bigint;
  revision: bigint;

  /** Throws DataLoss if `chunk` does not match the layout of `world`. */
  constructor(world: World, chunk: Chunk) {
    const { chunkWidth: width, chunkHeight: height } = world;
    this.x = chunk.x;
    this.y = chunk.y;
    this.area = { x: chunk.x * width, y: chunk.y * height, width, height };
    this.layers = decodeLayers(world, chunk);
    this.objects = chunk.objects;
    this.hash = chunk.hash;
    this.revision = chunk.revision;
  }

  /** `x` and `y` are world coordinates. Undefined outside this chunk. */
  tileAt(layer: number, x: number, y: number): number | undefined {
    return this.layers[layer]?.[
      this.#getTileIndex(Math.floor(x), Math.floor(y))
    ];
  }

  apply(patch: Patch): void {
    // Validate before mutating: a partial patch would be kept under the old
    // hash.
    const changes = patch.tiles.map(({ layer, x, y, tile }) => {
      const ids = this.layers[layer];
      const index = this.#getTileIndex(x, y);
      if (!ids || index < 0)
        throw createProtocolError("a patch with an out-of-range tile", patch);
      return { ids, index, tile };
    });
    for (const { ids, index, tile } of changes) ids[index] = tile;

    const byId = new Map(
      [...this.objects, ...patch.objects].map((object) => [object.id, object]),
    );
    for (const id of patch.removedObjects) byId.delete(id);
    this.objects = sortById(byId.values());
    this.hash = patch.hash;
    this.revision = patch.revision;
  }

  #getTileIndex(x: number, y: number): number {
    const { area } = this;
    if (!intersects(area, { x, y, width: 1, height: 1 })) return -1;
    return (y - area.y) * area.width + (x - area.x);
  }
}

export function sortById(objects: Iterable<WorldObject>): WorldObject[] {
  return [...objects].sort((a, b) => Number(a.id - b.id));
}
