import type { Disposable } from '../base/disposable';
import { Emitter } from '../base/emitter';
import type { Events } from './methods';

/** Hands the runner's events to listeners, by name. */
export class EventHub {
  private readonly emitter = new Emitter<{ name: string; payload: unknown }>();

  on<E extends keyof Events>(event: E, listener: (payload: Events[E]) => void): Disposable {
    return this.emitter.event(({ name, payload }) => {
      if (name === event) listener(payload as Events[E]);
    });
  }

  fire(name: string, payload: unknown): void {
    this.emitter.fire({ name, payload });
  }
}
