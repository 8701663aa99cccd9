import type { Socket } from 'node:net';
import {
  AbstractMessageReader,
  AbstractMessageWriter,
  createMessageConnection,
  type DataCallback,
  type Disposable,
  type Message,
  type MessageConnection,
} from 'vscode-jsonrpc/node';
import { HailtreeError } from '../base/errors';
import { parseObject } from '../base/json';
import { LineSplitter } from '../base/lines';
import { fromResponseError, toResponseError } from '../base/rpc';
import { withDetail } from '../claude/with-detail';
import type { Ask } from '../conversation/asks';
import type { ConversationEvent } from '../conversation/events';

/** Room for a message with the most and the largest attachments, in base64. */
export const MAX_MESSAGE_BYTES = 400 * 1024 * 1024;
const ENDED = 'connection/ended';

/**
 * JSON-RPC on a socket, one message a line. `onEnd` is called once the socket has closed and all that arrived before
 * was handled, so a last answer is never lost.
 */
export function openWire(socket: Socket, onEnd: () => void): MessageConnection {
  const connection = createMessageConnection(new LineReader(socket), new LineWriter(socket));
  connection.onNotification(ENDED, () => {
    onEnd();
    connection.dispose();
  });
  return connection;
}

export { toResponseError };

export function fromWireError(error: unknown): HailtreeError {
  const lost = 'The runner ended before it answered. Try again; that starts a new one.';
  return fromResponseError(error) ?? new HailtreeError('runner-lost', lost, { cause: error });
}

/** The result or event `name` from a runner of another version, with its asks and tool calls as this one makes them. */
export function fromOtherVersion<T>(name: string, payload: T): T {
  if (name === 'ask/list') return (payload as Ask[]).map((ask) => withDetail(ask)) as T;
  if (name === 'ask/opened') return withDetail(payload as Ask) as T;
  const { ask, events } = (payload ?? {}) as { ask?: Ask; events?: ConversationEvent[] };
  if (ask) return { ...payload, ask: withDetail(ask) };
  return events ? { ...payload, events: events.map((event) => withDetail(event)) } : payload;
}

class LineReader extends AbstractMessageReader {
  constructor(private readonly socket: Socket) {
    super();
  }

  listen(deliver: DataCallback): Disposable {
    const lines = new LineSplitter(0, MAX_MESSAGE_BYTES);
    const end = (): void => deliver({ jsonrpc: '2.0', method: ENDED } as Message);
    this.socket.on('data', (chunk: Buffer) => {
      for (const { bytes } of lines.push(chunk)) {
        const message = parseObject(bytes.toString());
        if (message) deliver(message as unknown as Message);
      }
    });
    if (this.socket.closed) end();
    else this.socket.once('close', end).resume();
    return { dispose: () => this.socket.destroy() };
  }
}

/** Writes at once, so that messages keep their order and a slow reader shows in the socket's `writableLength`. */
class LineWriter extends AbstractMessageWriter {
  constructor(private readonly socket: Socket) {
    super();
  }

  write(message: Message): Promise<void> {
    if (this.socket.writable) this.socket.write(`${JSON.stringify(message)}\n`);
    return Promise.resolve();
  }

  end(): void {
    this.socket.end();
  }
}
