import type { Disposable } from '../base/disposable';
import { Emitter } from '../base/emitter';
import type { Answerer, Events, Requests } from './methods';

/** Hands the runner's events to listeners, and its requests to those who answer them, by name. */
export class EventHub {
  readonly answerers = new Map<string, (params: never) => Promise<unknown>>();
  private readonly emitter = new Emitter<{ name: string; payload: unknown }>();
  readonly onAny = this.emitter.event;

  on<E extends keyof Events>(event: E, listener: (payload: Events[E]) => void): Disposable {
    return this.emitter.event(({ name, payload }) => {
      if (name === event) listener(payload as Events[E]);
    });
  }

  fire(name: string, payload: unknown): void {
    this.emitter.fire({ name, payload });
  }

  /** The runner is told of it with the next hello. */
  answer<R extends keyof Requests>(request: R, answerer: Answerer<R>): void {
    this.answerers.set(request, answerer);
  }
}
