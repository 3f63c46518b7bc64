import {
  Code,
  ConnectError,
  createClient,
  type CallOptions,
  type Client,
  type Interceptor,
} from "@connectrpc/connect";
import { createConnectTransport } from "@connectrpc/connect-web";

import { Backoff } from "./backoff.js";
import { isTransient, createProtocolError } from "./errors.js";
import { ChunkService } from "./gen/terrane/v1/chunk_service_pb.js";
import type { EditResponse } from "./gen/terrane/v1/edit_messages_pb.js";
import type { World } from "./gen/terrane/v1/world_pb.js";
import { WorldService } from "./gen/terrane/v1/world_service_pb.js";
import {
  createEditRequest,
  pinFingerprint,
  type Edit,
  type WorldName,
} from "./messages.js";
import { retryOverload } from "./overload.js";
import { routeByWorld } from "./routing.js";
import { TileChunk } from "./tile_chunk.js";

const DEFAULT_EDIT_RETRY_TIMEOUT_MS = 30_000;
// Deadline of one attempt, so that an edit on a dead connection is retried.
const EDIT_ATTEMPT_TIMEOUT_MS = 10_000;

export interface TerraneOptions {
  /** Base URL of the server's HTTP port, such as "http://127.0.0.1:8080". */
  url: string;
  token?: string;
}

/** Maps network errors to Unavailable; Connect would report Unknown. */
const fetchOrThrowUnavailable: typeof fetch = async (url, init) => {
  try {
    return await fetch(url, init);
  } catch (cause) {
    if (init?.signal?.aborted) throw cause;
    throw new ConnectError(
      "cannot reach the server",
      Code.Unavailable,
      {},
      [],
      cause,
    );
  }
};

/** Client for one server. Failed calls throw a `ConnectError`. */
export class Terrane {
  readonly url: string;
  readonly token: string;
  /** Connect client for every ChunkService method except Watch. */
  readonly chunks: Client<typeof ChunkService>;
  /** Connect client for every WorldService method except RestoreWorld. */
  readonly worlds: Client<typeof WorldService>;

  constructor(options: TerraneOptions) {
    if (!/^https?:\/\//i.test(options.url)) {
      throw new ConnectError(
        `url "${options.url}" must begin with http:// or https://`,
        Code.InvalidArgument,
      );
    }
    this.url = options.url.replace(/\/+$/, "");
    this.token = options.token?.trim() ?? "";
    if (/[^!-~]/.test(this.token)) {
      throw new ConnectError(
        "token must contain only printable ASCII characters and no spaces",
        Code.InvalidArgument,
      );
    }
    const authorize: Interceptor = (next) => (request) => {
      if (this.token)
        request.header.set("authorization", `Bearer ${this.token}`);
      return next(request);
    };
    const transport = createConnectTransport({
      baseUrl: this.url,
      useBinaryFormat: true,
      interceptors: [authorize, routeByWorld, retryOverload],
      fetch: fetchOrThrowUnavailable,
    });
    this.chunks = createClient(ChunkService, transport);
    this.worlds = createClient(WorldService, transport);
  }

  async describe(name: WorldName, options?: CallOptions): Promise<World> {
    const { world } = await this.chunks.describeWorld({ world: name }, options);
    if (!world?.layers.length) {
      throw new ConnectError(
        "the DescribeWorld response has no layers",
        Code.DataLoss,
      );
    }
    return world;
  }

  /** `world` is the result of `describe`; `x` and `y` are chunk coordinates. */
  async getChunk(
    name: WorldName,
    world: World,
    x: number,
    y: number,
    options?: CallOptions,
  ): Promise<TileChunk> {
    const { chunk } = await this.chunks.getChunk(
      { world: pinFingerprint(name, world), x, y },
      options,
    );
    if (!chunk) throw createProtocolError("an empty response", { x, y });
    return new TileChunk(world, chunk);
  }

  /**
   * Applies `edit` at most once. Transient errors are retried with the same
   * request id for `retryTimeoutMs` (default 30 seconds).
   */
  async edit(
    name: WorldName,
    edit: Edit,
    {
      retryTimeoutMs = DEFAULT_EDIT_RETRY_TIMEOUT_MS,
      signal,
    }: { retryTimeoutMs?: number; signal?: AbortSignal } = {},
  ): Promise<EditResponse> {
    const request = createEditRequest(name, edit);
    const deadline = performance.now() + retryTimeoutMs;
    const backoff = new Backoff(1000);
    for (;;) {
      try {
        return await this.chunks.edit(request, {
          signal,
          timeoutMs: EDIT_ATTEMPT_TIMEOUT_MS,
        });
      } catch (error) {
        if (
          signal?.aborted ||
          !isTransient(error) ||
          performance.now() > deadline
        )
          throw error;
        await backoff.wait(error, signal);
      }
    }
  }
}
