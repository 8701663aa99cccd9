import type { Socket } from 'node:net';
import type { MessageConnection } from 'vscode-jsonrpc/node';
import type { Events } from '../api/methods';
import type { Surface } from '../api/runner';
import { openWire, toWireError } from '../api/wire';
import type { Environment } from '../base/paths';
import type { Peer } from './service';

/** A client that has fallen this far behind is dropped, so that it cannot fill the runner's memory. */
const MAX_BACKLOG_BYTES = 32 * 1024 * 1024;
const CLOSE_TIMEOUT_MS = 1000;

let lastId = 0;

/** The runner's end of a connection. The client fills in its fields with `client/hello`. */
export class SocketPeer implements Peer {
  readonly id = ++lastId;
  surface: Surface = 'cli';
  env: Environment = {};
  configDirs: string[] = [];
  version = '0';
  reconnects = false;

  private readonly connection: MessageConnection;

  constructor(
    private readonly socket: Socket,
    handle: (method: string, params: unknown) => Promise<unknown>,
    onEnd: () => void,
  ) {
    this.connection = openWire(socket, onEnd);
    this.connection.onRequest((method, params) => handle(method, params ?? {}).catch(toWireError));
    this.connection.listen();
  }

  notify<E extends keyof Events>(event: E, payload: Events[E]): void {
    if (this.socket.writableLength > MAX_BACKLOG_BYTES) this.socket.destroy();
    if (this.socket.writable) void this.connection.sendNotification(event, payload);
  }

  /** Sends what is left to send, but does not wait long for a client that has stopped reading. */
  close(): Promise<void> {
    return new Promise((resolve) => {
      setTimeout(resolve, CLOSE_TIMEOUT_MS);
      this.socket.end(resolve);
    });
  }
}
