import type { Disposable } from './disposable';

/** Subscribes a listener, in the shape of VS Code's events. */
export type Event<T> = (listener: (value: T) => void) => Disposable;

export class Emitter<T = void> {
  private readonly listeners = new Set<(value: T) => void>();

  readonly event: Event<T> = (listener) => {
    this.listeners.add(listener);
    return { dispose: () => this.listeners.delete(listener) };
  };

  fire(value: T): void {
    for (const listener of [...this.listeners]) listener(value);
  }
}
