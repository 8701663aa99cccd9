import { Emitter } from './emitter';

/** A value that one part sets and others follow. */
export class Cell<T> {
  private readonly changed = new Emitter<T>();
  readonly onDidChange = this.changed.event;

  constructor(private current: T) {}

  get value(): T {
    return this.current;
  }

  set(value: T): void {
    this.current = value;
    this.changed.fire(value);
  }
}
