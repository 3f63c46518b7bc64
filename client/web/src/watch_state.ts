import { create } from "@bufbuild/protobuf";
import { Code, ConnectError } from "@connectrpc/connect";

import { createProtocolError } from "./errors.js";
import type {
  Chunk,
  Object$ as WorldObject,
} from "./gen/terrane/v1/chunk_pb.js";
import {
  LookSchema,
  WatchRequestSchema,
  type Look,
  type Patch,
  type WatchRequest,
  type WatchResponse,
} from "./gen/terrane/v1/watch_messages_pb.js";
import type { World } from "./gen/terrane/v1/world_pb.js";
import { sortById, intersects, TileChunk, type Rect } from "./tile_chunk.js";

const MAX_RADIUS = 32;

/** A tile to keep in view, with `radius` chunks (default 2) on each side. */
export interface Focus {
  x: number;
  y: number;
  radius?: number;
}

/** Each callback runs after its change has been applied. */
export interface ChunkCallbacks {
  /** A chunk was loaded or replaced entirely. */
  onChunk?: (chunk: TileChunk) => void;
  /** An edit by any client changed a chunk. */
  onChange?: (chunk: TileChunk, patch: Patch) => void;
  onUnload?: (chunk: TileChunk) => void;
  /** All chunks of the latest views are loaded. */
  onComplete?: () => void;
}

interface Position {
  x: number;
  y: number;
}

function toChunkKey({ x, y }: Position): string {
  return `${x},${y}`;
}

function validateFocus({ x, y, radius = 2 }: Focus): Required<Focus> {
  const isInt32 = (value: number): boolean =>
    Math.floor(value) === (Math.floor(value) | 0);
  if (!isInt32(x) || !isInt32(y)) {
    throw new ConnectError(
      `cannot follow ${x},${y}: x or y is outside int32`,
      Code.InvalidArgument,
    );
  }
  if (!Number.isInteger(radius) || radius < 0 || radius > MAX_RADIUS) {
    throw new ConnectError(
      `radius is ${radius}; it must be an integer from 0 to ${MAX_RADIUS}`,
      Code.InvalidArgument,
    );
  }
  return { x, y, radius };
}

/**
 * Transport-independent client state of the Watch protocol: the loaded chunks,
 * and what has been sent to the server.
 */
export class WatchState {
  readonly #chunks = new Map<string, TileChunk>();
  #targets: Required<Focus>[] = [];

  // The remaining fields belong to the current Watch call.
  /** Loaded chunks that the server has not confirmed in this call. */
  readonly #unconfirmedChunks = new Set<TileChunk>();
  /**
   * Chunks whose hashes were sent as `known`. The server may omit their content
   * until look `lookId` or a later one completes, even if the views move, so
   * they must be retained until then.
   */
  readonly #offeredChunks = new Map<
    string,
    { chunk: TileChunk; lookId: number }
  >();
  #viewsChanged = true;
  #lookId = 0;
  #completeLookId = 0;
  #sequenceToAcknowledge = 0n;

  constructor(
    public world: World,
    private readonly callbacks: ChunkCallbacks,
  ) {}

  get chunks(): MapIterator<TileChunk> {
    return this.#chunks.values();
  }

  get complete(): boolean {
    return !this.#viewsChanged && this.#completeLookId === this.#lookId;
  }

  /**
   * Resets the per-call state; call it before each Watch call. Loaded chunks
   * are kept for revalidation by hash, unless the fingerprint of `world`
   * changed.
   */
  restart(world: World): void {
    for (const chunk of this.chunks.toArray()) {
      if (world.fingerprint === this.world.fingerprint)
        this.#unconfirmedChunks.add(chunk);
      else this.#unload(chunk);
    }
    this.world = world;
    this.#offeredChunks.clear();
    this.#viewsChanged = true;
    this.#lookId = this.#completeLookId = 0;
    this.#sequenceToAcknowledge = 0n;
  }

  follow(targets: readonly Focus[]): void {
    const validated = targets.map(validateFocus);
    const previousViews = JSON.stringify(this.#getViews());
    this.#targets = validated;
    this.#viewsChanged ||= JSON.stringify(this.#getViews()) !== previousViews;
  }

  /**
   * Returns the pending look and acknowledgment, if any. There is always a
   * request after `restart`; the caller adds `start` to it.
   */
  takeRequest(): WatchRequest | undefined {
    if (!this.#viewsChanged && this.#sequenceToAcknowledge === 0n)
      return undefined;
    const request = create(WatchRequestSchema, {
      acknowledged: this.#sequenceToAcknowledge,
    });
    this.#sequenceToAcknowledge = 0n;
    if (this.#viewsChanged) request.look = this.#createLook();
    return request;
  }

  /** Throws DataLoss if `response` violates the protocol. */
  apply(response: WatchResponse): void {
    this.#sequenceToAcknowledge = response.sequence;
    for (const patch of response.patches) {
      const chunk = this.#getLoadedChunk(
        patch,
        "a patch without prior content",
      );
      chunk.apply(patch);
      this.callbacks.onChange?.(chunk, patch);
    }
    for (const position of response.unload)
      this.#unload(
        this.#getLoadedChunk(position, "an unload without prior content"),
      );
    for (const chunk of response.chunks) this.#loadChunk(chunk);
    if (response.completeLook === undefined) return;
    this.#completeLookId = response.completeLook;
    for (const [key, offer] of this.#offeredChunks) {
      if (offer.lookId <= this.#completeLookId) this.#offeredChunks.delete(key);
    }
    if (this.complete) this.callbacks.onComplete?.();
  }

  chunkAt(x: number, y: number): TileChunk | undefined {
    return this.#chunks.get(toChunkKey(this.#toChunkPosition({ x, y })));
  }

  objectsIn(area: Rect): WorldObject[] {
    const latestById = new Map<bigint, WorldObject>();
    for (const chunk of this.chunks) {
      if (!intersects(chunk.area, area)) continue;
      for (const object of chunk.objects) {
        // Chunks are patched separately, so their copies may differ in
        // revision.
        const latest = latestById.get(object.id);
        if (!latest || latest.revision < object.revision)
          latestById.set(object.id, object);
      }
    }
    return sortById(latestById.values()).filter((object) =>
      intersects(object, area),
    );
  }

  #toChunkPosition({ x, y }: Position): Position {
    return {
      x: Math.floor(x / this.world.chunkWidth),
      y: Math.floor(y / this.world.chunkHeight),
    };
  }

  #getViews(): Required<Focus>[] {
    return this.#targets.map((focus) => ({
      ...this.#toChunkPosition(focus),
      radius: focus.radius,
    }));
  }

  #createLook(): Look {
    this.#viewsChanged = false;
    const id = ++this.#lookId;
    const views = this.#getViews();
    const known = [];
    for (const chunk of [...this.#unconfirmedChunks]) {
      const { x, y, hash } = chunk;
      if (
        views.some(
          (view) =>
            Math.max(Math.abs(view.x - x), Math.abs(view.y - y)) <= view.radius,
        )
      ) {
        this.#offeredChunks.set(toChunkKey(chunk), { chunk, lookId: id });
        known.push({ x, y, hash });
      } else {
        // It is out of view, so the server would never patch or unload it.
        this.#unload(chunk);
      }
    }
    return create(LookSchema, { id, views, known });
  }

  #getLoadedChunk(position: Position, errorDescription: string): TileChunk {
    const chunk = this.#chunks.get(toChunkKey(position));
    if (!chunk) throw createProtocolError(errorDescription, position);
    return chunk;
  }

  #loadChunk(message: Chunk): void {
    const key = toChunkKey(message);
    const loaded = this.#chunks.get(key);
    if (loaded) this.#unconfirmedChunks.delete(loaded);
    const cached = [loaded, this.#offeredChunks.get(key)?.chunk].find(
      (candidate) => candidate?.hash === message.hash,
    );
    const chunk = cached ?? new TileChunk(this.world, message);
    chunk.revision = message.revision;
    if (chunk === loaded) return;
    this.#chunks.set(key, chunk);
    this.callbacks.onChunk?.(chunk);
  }

  #unload(chunk: TileChunk): void {
    this.#unconfirmedChunks.delete(chunk);
    this.#chunks.delete(toChunkKey(chunk));
    this.callbacks.onUnload?.(chunk);
  }
}
