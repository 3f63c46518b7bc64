import { fromBinary, toBinary } from "@bufbuild/protobuf";
import { Code, ConnectError } from "@connectrpc/connect";

import { ChunkService } from "./gen/terrane/v1/chunk_service_pb.js";
import {
  WatchRequestSchema,
  WatchResponseSchema,
  type WatchRequest,
  type WatchResponse,
} from "./gen/terrane/v1/watch_messages_pb.js";
import type { WorldName } from "./messages.js";
import { getRoutingKey } from "./routing.js";

// A failed call closes its socket with this base plus its status code.
const CLOSE_CODE_BASE = 4000;

export interface WatchHandlers {
  onOpen: () => void;
  /** An exception from this handler ends the call. */
  onResponse: (response: WatchResponse) => void;
}

function toConnectError({ code, reason }: CloseEvent): ConnectError {
  return code - CLOSE_CODE_BASE in Code
    ? new ConnectError(reason, code - CLOSE_CODE_BASE)
    : new ConnectError("the connection was lost", Code.Unavailable);
}

/** One Watch call, on a binary WebSocket. */
export class WatchSocket {
  /** Resolves to the error that ended the call. */
  readonly ended: Promise<ConnectError>;
  readonly #socket: WebSocket;
  readonly #resolveEnded: (cause: ConnectError) => void;

  constructor(
    url: string,
    world: WorldName,
    idleTimeoutSeconds: number,
    handlers: WatchHandlers,
  ) {
    const socket = new WebSocket(
      `${url.replace(/^http/i, "ws")}/${ChunkService.typeName}/Watch?world=${getRoutingKey(world)}`,
    );
    socket.binaryType = "arraybuffer";
    this.#socket = socket;

    // Count timer ticks, not wall time, so that a suspended page does not time
    // out.
    let idleSeconds = 0;
    const idleTimer = setInterval(() => {
      if (++idleSeconds <= idleTimeoutSeconds) return;
      this.close(
        new ConnectError(
          `the server has sent nothing for ${idleTimeoutSeconds} seconds`,
          Code.Unavailable,
        ),
      );
    }, 1000);
    const { promise, resolve } = Promise.withResolvers<ConnectError>();
    this.ended = promise;
    this.#resolveEnded = (cause) => {
      clearInterval(idleTimer);
      resolve(cause);
    };

    socket.onopen = handlers.onOpen;
    socket.onclose = (event) => {
      this.#resolveEnded(toConnectError(event));
    };
    socket.onmessage = ({ data }: MessageEvent<ArrayBuffer>) => {
      idleSeconds = 0;
      try {
        handlers.onResponse(
          fromBinary(WatchResponseSchema, new Uint8Array(data)),
        );
      } catch (error) {
        this.close(ConnectError.from(error, Code.DataLoss));
      }
    };
  }

  get open(): boolean {
    return this.#socket.readyState === WebSocket.OPEN;
  }

  send(request: WatchRequest): void {
    this.#socket.send(toBinary(WatchRequestSchema, request));
  }

  /** Ends the call without waiting for the close handshake. */
  close(cause: ConnectError): void {
    this.#socket.close();
    this.#resolveEnded(cause);
  }
}
