import { ConnectError, type Interceptor } from "@connectrpc/connect";

import { Backoff } from "./backoff.js";
import { getRetryDelayMs } from "./errors.js";

const RETRY_TIMEOUT_MS = 30_000;

/**
 * Retries a unary call that an overloaded server has rejected. `Terrane.edit`
 * has its own retries, with the caller's timeout.
 */
export const retryOverload: Interceptor = (next) => async (request) => {
  if (request.stream || request.method.name === "Edit") return next(request);
  const deadline = performance.now() + RETRY_TIMEOUT_MS;
  const backoff = new Backoff(1000);
  for (;;) {
    try {
      return await next(request);
    } catch (error) {
      if (getRetryDelayMs(error) === undefined || performance.now() > deadline)
        throw error;
      await backoff.wait(error, request.signal);
      if (request.signal.aborted)
        throw ConnectError.from(request.signal.reason);
    }
  }
};
