// Most redraws finish within this time, so dragging a slider shows full frames.
const GRACE_PERIOD_MS = 100;

/**
 * Runs `task` on request, one run at a time. A new request aborts the current
 * run once that has lasted GRACE_PERIOD_MS.
 */
export class RedrawScheduler {
  #currentRun?: { controller: AbortController; startTime: number };
  #pendingTimer?: number;

  constructor(private readonly task: (signal: AbortSignal) => Promise<void>) {}

  /** Whether a newer request has superseded the current run. */
  get hasPendingRun(): boolean {
    return this.#pendingTimer !== undefined;
  }

  requestRedraw(): void {
    const remainingGraceMs =
      (this.#currentRun?.startTime ?? -Infinity) +
      GRACE_PERIOD_MS -
      performance.now();
    if (remainingGraceMs <= 0) void this.#run();
    else
      this.#pendingTimer ??= window.setTimeout(
        () => void this.#run(),
        remainingGraceMs,
      );
  }

  async #run(): Promise<void> {
    clearTimeout(this.#pendingTimer);
    this.#pendingTimer = undefined;
    this.#currentRun?.controller.abort();
    const run = {
      controller: new AbortController(),
      startTime: performance.now(),
    };
    this.#currentRun = run;
    await this.task(run.controller.signal);
    if (this.#currentRun !== run) return;
    this.#currentRun = undefined;
    if (this.hasPendingRun) void this.#run();
  }
}
