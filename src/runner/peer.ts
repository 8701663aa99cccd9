import type { Socket } from 'node:net';
import type { MessageConnection } from 'vscode-jsonrpc/node';
import type { Answerer, Events, Requests } from '../api/methods';
import { fromWireError, MAX_MESSAGE_BYTES, openWire, toResponseError } from '../api/wire';
import type { Environment } from '../base/paths';
import type { Peer } from './service';

/** One long answer puts even a fast client this far behind, but only for a moment. */
const BEHIND_BYTES = 32 * 1024 * 1024;
const CATCH_UP_MS = 30_000;
const CLOSE_TIMEOUT_MS = 1000;

/** The runner's end of a connection. The client fills in its fields with `client/hello`. */
export class SocketPeer implements Peer {
  surface = '';
  env: Environment = {};
  configDirs: string[] = [];
  answers: string[] = [];
  version = '0';
  reconnects = false;

  private readonly connection: MessageConnection;
  private dropTimer: NodeJS.Timeout | undefined;

  constructor(
    private readonly socket: Socket,
    handle: (method: string, params: unknown) => Promise<unknown>,
    onEnd: () => void,
    private readonly catchUpMs = CATCH_UP_MS,
  ) {
    this.connection = openWire(socket, onEnd);
    this.connection.onRequest((method, params) => handle(method, params ?? {}).catch(toResponseError));
    this.connection.listen();
    socket.on('drain', () => {
      clearTimeout(this.dropTimer);
      this.dropTimer = undefined;
    });
  }

  /** A client that has stopped reading is dropped, so that it cannot fill the runner's memory. */
  notify<E extends keyof Events>(event: E, payload: Events[E]): void {
    const { socket } = this;
    if (socket.writableLength > MAX_MESSAGE_BYTES) socket.destroy();
    if (!socket.writable) return;
    void this.connection.sendNotification(event, payload);
    if (socket.writableLength > BEHIND_BYTES) {
      this.dropTimer ??= setTimeout(() => socket.destroy(), this.catchUpMs).unref();
    }
  }

  request<R extends keyof Requests>(request: R, ...[params]: Parameters<Answerer<R>>): ReturnType<Answerer<R>> {
    const ask = async (): Promise<unknown> => this.connection.sendRequest(request, params);
    return ask().catch((error: unknown) => Promise.reject(fromWireError(error))) as ReturnType<Answerer<R>>;
  }

  /** Sends what is left to send, but does not wait long for a client that has stopped reading. */
  close(): Promise<void> {
    return new Promise((resolve) => {
      setTimeout(resolve, CLOSE_TIMEOUT_MS);
      this.socket.end(resolve);
    });
  }
}
