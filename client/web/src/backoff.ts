import { getRetryDelayMs } from "./errors.js";

const INITIAL_DELAY_MS = 50;

/**
 * Exponential backoff. Jitter shortens each delay by up to half, so that
 * clients do not all reconnect at once after a server restart.
 */
export class Backoff {
  #delayMs = INITIAL_DELAY_MS;

  constructor(private readonly maxDelayMs: number) {}

  /**
   * Sleeps for the next delay, plus the retry delay that `error` states, if any.
   * Resolves early if `signal` aborts.
   */
  wait(error: unknown, signal?: AbortSignal): Promise<void> {
    const delayMs = Math.min(this.#delayMs, this.maxDelayMs);
    this.#delayMs = 2 * delayMs;
    const { promise, resolve } = Promise.withResolvers<undefined>();
    const finish = (): void => {
      clearTimeout(timer);
      signal?.removeEventListener("abort", finish);
      resolve(undefined);
    };
    const timer = setTimeout(
      finish,
      (getRetryDelayMs(error) ?? 0) + delayMs * (1 - Math.random() / 2),
    );
    signal?.addEventListener("abort", finish);
    if (signal?.aborted) finish();
    return promise;
  }

  reset(): void {
    this.#delayMs = INITIAL_DELAY_MS;
  }
}
