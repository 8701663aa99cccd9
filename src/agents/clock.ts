/** All that an agent knows of time. */
export interface Clock {
  now(): Date;
  /** Milliseconds since some moment, for durations. It does not jump when the system's time is set. */
  elapsed(): number;
  /** Returns a function that cancels the timer. */
  after(ms: number, callback: () => void): () => void;
}

export const SYSTEM_CLOCK: Clock = {
  now: () => new Date(),
  elapsed: () => performance.now(),
  after: (ms, callback) => {
    const timer = setTimeout(callback, ms);
    return () => clearTimeout(timer);
  },
};
