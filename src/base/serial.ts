/** Runs tasks one after another, in the order of the calls. One that fails does not hold up the next. */
export class Serial {
  private last: Promise<unknown> = Promise.resolve();

  run<T>(task: () => T | Promise<T>): Promise<T> {
    const result = this.last.then(task);
    this.last = result.catch(() => undefined);
    return result;
  }

  /** Settles when the tasks given so far have ended. */
  async drained(): Promise<void> {
    await this.last;
  }
}
