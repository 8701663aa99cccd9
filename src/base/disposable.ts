export interface Disposable {
  dispose(): void;
}

/** The one owner of a set of timers, watchers and listeners. Disposing twice is harmless. */
export class Disposables implements Disposable {
  private items: Disposable[] | undefined = [];

  get isDisposed(): boolean {
    return this.items === undefined;
  }

  /** What is added after disposal is released at once. */
  add<T extends Disposable>(item: T): T {
    if (this.items) this.items.push(item);
    else item.dispose();
    return item;
  }

  defer(release: () => void): void {
    this.add({ dispose: release });
  }

  /** Releases in reverse order. One failure does not stop the rest; it is thrown at the end. */
  dispose(): void {
    const items = this.items ?? [];
    this.items = undefined;
    const errors: unknown[] = [];
    for (const item of items.reverse()) {
      try {
        item.dispose();
      } catch (error) {
        errors.push(error);
      }
    }
    if (errors.length > 0) throw errors[0];
  }
}
