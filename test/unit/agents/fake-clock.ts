/** A clock that stands still until it is told to move. */
export class FakeClock {
  readonly timers = new Set<{ at: number; callback: () => void }>();
  /** A whole second, as a usage limit's reset is, so that the same events always have the same effect. */
  private start = Math.ceil(Date.now() / 1000) * 1000;
  private ms = 0;

  now() {
    return new Date(this.start + this.ms);
  }

  /** As when the machine has slept, or its time is set: no timer notices. */
  set(time) {
    this.start = new Date(time).getTime() - this.ms;
  }

  elapsed() {
    return this.ms;
  }

  after(ms, callback) {
    const timer = { at: this.ms + ms, callback };
    this.timers.add(timer);
    return () => void this.timers.delete(timer);
  }

  /** Fires the timers in order, and waits for `settle` after each, since what it starts may set the next. */
  async advance(ms, settle) {
    const end = this.ms + ms;
    for (;;) {
      const [next] = [...this.timers].filter(({ at }) => at <= end).sort((a, b) => a.at - b.at);
      this.ms = next?.at ?? end;
      if (!next) return;
      this.timers.delete(next);
      next.callback();
      await settle();
    }
  }
}
