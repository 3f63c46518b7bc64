import { Code, ConnectError } from "@connectrpc/connect";

/** Whether `error` is a server or network failure rather than a rejection. */
export function isTransient(error: unknown): boolean {
  // Connect reports a truncated response as Unknown.
  return (
    error instanceof ConnectError &&
    [
      Code.Unavailable,
      Code.DeadlineExceeded,
      Code.Canceled,
      Code.Unknown,
    ].includes(error.code)
  );
}

/**
 * Returns the delay that an overloaded server has stated in `error`. It is JSON
 * in an error detail, or at the end of a WebSocket's close reason.
 */
export function getRetryDelayMs(error: unknown): number | undefined {
  if (!(error instanceof ConnectError) || error.code !== Code.Unavailable)
    return undefined;
  const texts = error.details.map((detail) =>
    "debug" in detail ? JSON.stringify(detail.debug) : "",
  );
  const match = /\{"retryDelay":"([\d.]+)s"\}/.exec(
    [...texts, error.rawMessage].join(),
  );
  return match ? 1000 * Number(match[1]) : undefined;
}

export function createProtocolError(
  description: string,
  chunk: { x: number; y: number },
): ConnectError {
  return new ConnectError(
    `the server sent ${description} for chunk ${chunk.x},${chunk.y}`,
    Code.DataLoss,
  );
}
