import { create } from "@bufbuild/protobuf";
import { Code, ConnectError } from "@connectrpc/connect";

import { Backoff } from "./backoff.js";
import type { Terrane } from "./client.js";
import { isTransient } from "./errors.js";
import type { Object$ as WorldObject } from "./gen/terrane/v1/chunk_pb.js";
import type { EditResponse } from "./gen/terrane/v1/edit_messages_pb.js";
import {
  WatchStartSchema,
  type Look,
  type WatchStart,
} from "./gen/terrane/v1/watch_messages_pb.js";
import type { World } from "./gen/terrane/v1/world_pb.js";
import {
  createEditRequest,
  pinFingerprint,
  type Edit,
  type WorldName,
} from "./messages.js";
import { WatchState, type ChunkCallbacks, type Focus } from "./watch_state.js";
import type { Rect, TileChunk } from "./tile_chunk.js";
import { WatchSocket } from "./watch_socket.js";

const MAX_RECONNECT_DELAY_MS = 10_000;
const MAX_PENDING_EDITS = 1024;
// Throttles looks to half of the server's rate limit.
const LOOK_DELAY_MS_PER_CHUNK = 0.004;

/**
 * In "connecting", chunks are readable but may be stale. "failed" and "closed"
 * are terminal.
 */
export type LiveState = "connecting" | "live" | "failed" | "closed";

export interface LiveOptions extends ChunkCallbacks {
  /**
   * Called on each state change and each failed connection attempt. `cause` is
   * set unless `state` is "live".
   */
  onState?: (state: LiveState, cause?: ConnectError) => void;
  /**
   * Called when the world's recipe is updated, after all chunks are unloaded.
   */
  onWorld?: (world: World) => void;
  /**
   * Flow-control window: maximum unacknowledged bytes. Default 128 KiB, minimum
   * 1,024.
   */
  windowBytes?: number;
  /**
   * Heartbeat interval, 1 to 60 (default 5). The connection times out after 2 *
   * heartbeatSeconds + 1 seconds without a message.
   */
  heartbeatSeconds?: number;
  /** Cancels `open`, or closes the view. */
  signal?: AbortSignal;
}

/**
 * Wraps `callback` so that its exceptions are reported as uncaught errors and
 * cannot leave the watch state inconsistent.
 */
function isolateErrors<Args extends unknown[]>(
  callback?: (...args: Args) => void,
): (...args: Args) => void {
  return (...args) => {
    try {
      callback?.(...args);
    } catch (error) {
      reportError(error);
    }
  };
}

function computeLookDelayMs(look: Look): number {
  const chunkCount = look.views.reduce(
    (sum, view) => sum + (2 * view.radius + 1) ** 2,
    0,
  );
  return chunkCount * LOOK_DELAY_MS_PER_CHUNK;
}

/** A local copy of the chunks in view, synchronized through Watch. */
export class LiveWorld {
  readonly #watchState: WatchState;
  readonly #abortController = new AbortController();
  readonly #backoff = new Backoff(MAX_RECONNECT_DELAY_MS);
  readonly #heartbeatSeconds: number;
  #state: LiveState = "connecting";
  #error?: ConnectError;

  #socket?: WatchSocket;
  #pendingStart?: WatchStart; // Cleared once sent.
  #nextLookTime = 0;
  #sendTimer?: ReturnType<typeof setTimeout>;

  #lastEdit: Promise<unknown> = Promise.resolve();
  #pendingEdits = 0;

  /** Fetches the world's description, retrying only overload, then starts watching. */
  static async open(
    server: Terrane,
    name: WorldName,
    options: LiveOptions = {},
  ): Promise<LiveWorld> {
    // The server treats 0 as "use the default", and validates the ranges
    // itself.
    for (const key of ["heartbeatSeconds", "windowBytes"] as const) {
      const value = options[key] ?? 1;
      if (Number.isInteger(value) && value > 0 && value < 2 ** 32) continue;
      throw new ConnectError(
        `${key} is ${value}; it must be a positive 32-bit integer`,
        Code.InvalidArgument,
      );
    }
    const world = await server.describe(name, { signal: options.signal });
    return new LiveWorld(server, structuredClone(name), world, options);
  }

  private constructor(
    private readonly server: Terrane,
    private readonly name: WorldName,
    world: World,
    private readonly options: LiveOptions,
  ) {
    this.#heartbeatSeconds = options.heartbeatSeconds ?? 5;
    this.#watchState = new WatchState(world, {
      onChunk: isolateErrors(options.onChunk),
      onChange: isolateErrors(options.onChange),
      onUnload: isolateErrors(options.onUnload),
      onComplete: isolateErrors(options.onComplete),
    });
    const close = this.close.bind(this);
    options.signal?.addEventListener("abort", close, {
      signal: this.#abortController.signal,
    });
    if (options.signal?.aborted) close();
    else void this.#runWatchLoop();
  }

  get world(): World {
    return this.#watchState.world;
  }

  /** All loaded chunks. */
  get chunks(): TileChunk[] {
    return this.#watchState.chunks.toArray();
  }

  get state(): LiveState {
    return this.#state;
  }

  /** The cause of the current state, unless that is "live". */
  get error(): ConnectError | undefined {
    return this.#error;
  }

  /** True if the state is "live" and every followed chunk is loaded. */
  get complete(): boolean {
    return this.#state === "live" && this.#watchState.complete;
  }

  get pendingEdits(): number {
    return this.#pendingEdits;
  }

  /** Replaces the followed positions. Cheap enough to call every frame. */
  follow(...targets: Focus[]): void {
    this.#watchState.follow(targets);
    // Deferred: the caller may be a callback in the middle of a response.
    this.#scheduleSend();
  }

  /**
   * Returns the tile id, or undefined if its chunk is not loaded. `layer` is an
   * index into `World.layers`.
   */
  tileAt(layer: number, x: number, y: number): number | undefined {
    return this.#watchState.chunkAt(x, y)?.tileAt(layer, x, y);
  }

  /**
   * Returns the loaded objects that overlap `area`, deduplicated and sorted by
   * id.
   */
  objectsIn(area: Rect): WorldObject[] {
    return this.#watchState.objectsIn(area);
  }

  /**
   * Queues `edit`. Edits are sent in order, retried across reconnections, and
   * applied at most once. Local tiles change when the server's patch arrives,
   * shortly before or after the result.
   */
  async edit(edit: Edit): Promise<EditResponse> {
    if (this.#pendingEdits >= MAX_PENDING_EDITS) {
      throw new ConnectError(
        `the edit queue is full: the limit is ${MAX_PENDING_EDITS} pending edits`,
        Code.Unavailable,
      );
    }
    const request = createEditRequest(this.name, edit);
    const { signal } = this.#abortController;
    const result = this.#lastEdit.then(() => {
      signal.throwIfAborted();
      return this.server.edit(this.name, request, {
        retryTimeoutMs: Infinity,
        signal,
      });
    });
    this.#lastEdit = result.catch(() => undefined);
    this.#pendingEdits++;
    try {
      return await result;
    } catch (error) {
      throw signal.aborted ? signal.reason : error;
    } finally {
      this.#pendingEdits--;
    }
  }

  /** Disconnects and cancels pending edits. Loaded chunks stay readable. */
  close(): void {
    this.#finish(
      "closed",
      new ConnectError("the view was closed", Code.Canceled),
    );
  }

  async #runWatchLoop(): Promise<void> {
    const { signal } = this.#abortController;
    let cause = await this.#watchOnce();
    while (!signal.aborted) {
      // FailedPrecondition may mean that the pinned fingerprint is outdated.
      const preconditionError =
        cause.code === Code.FailedPrecondition ? cause : undefined;
      if (!preconditionError && !isTransient(cause)) break;
      this.#setState("connecting", cause);
      await this.#backoff.wait(cause, signal);
      try {
        const changed = await this.#refreshDescription();
        if (preconditionError && !changed) break;
        cause = await this.#watchOnce();
      } catch (error) {
        cause = ConnectError.from(error);
        if (!isTransient(cause)) break;
      }
    }
    this.#finish("failed", cause);
  }

  get #idleTimeoutSeconds(): number {
    return 2 * this.#heartbeatSeconds + 1;
  }

  /** Describes the world again; returns whether its fingerprint changed. */
  async #refreshDescription(): Promise<boolean> {
    const world = await this.server.describe(this.name, {
      signal: this.#abortController.signal,
      timeoutMs: 1000 * this.#idleTimeoutSeconds,
    });
    const changed = world.fingerprint !== this.world.fingerprint;
    this.#watchState.restart(world);
    if (changed) isolateErrors(this.options.onWorld)(world);
    this.#abortController.signal.throwIfAborted();
    return changed;
  }

  /** Makes one Watch call; resolves to the error that ended it. */
  #watchOnce(): Promise<ConnectError> {
    this.#pendingStart = create(WatchStartSchema, {
      world: pinFingerprint(this.name, this.world),
      token: this.server.token,
      windowBytes: this.options.windowBytes ?? 128 << 10,
      heartbeatSeconds: this.#heartbeatSeconds,
    });
    this.#socket = new WatchSocket(
      this.server.url,
      this.name,
      this.#idleTimeoutSeconds,
      {
        onOpen: () => {
          this.#sendRequest();
        },
        onResponse: (response) => {
          if (this.#state === "connecting") {
            this.#backoff.reset();
            this.#setState("live");
          }
          this.#watchState.apply(response);
          this.#sendRequest();
        },
      },
    );
    return this.#socket.ended;
  }

  #sendRequest(): void {
    if (!this.#socket?.open) return;
    if (performance.now() < this.#nextLookTime) {
      this.#scheduleSend();
      return;
    }
    const request = this.#watchState.takeRequest();
    if (!request) return;
    request.start = this.#pendingStart;
    this.#pendingStart = undefined;
    if (request.look)
      this.#nextLookTime = performance.now() + computeLookDelayMs(request.look);
    this.#socket.send(request);
  }

  #scheduleSend(): void {
    if (this.#sendTimer !== undefined) return;
    this.#sendTimer = setTimeout(() => {
      this.#sendTimer = undefined;
      this.#sendRequest();
    }, this.#nextLookTime - performance.now());
  }

  #finish(state: LiveState, cause: ConnectError): void {
    if (this.#abortController.signal.aborted) return;
    this.#abortController.abort(cause);
    this.#socket?.close(cause);
    this.#setState(state, cause);
  }

  #setState(state: LiveState, cause?: ConnectError): void {
    this.#state = state;
    this.#error = cause;
    isolateErrors(this.options.onState)(state, cause);
  }
}
