import type { Duplex } from 'node:stream';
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
const CAUGHT_UP = 'connection/caught-up';

/** For another machine, which may say anything. */
export interface Guard {
  maxMessageBytes: number;
  /** It has sent a request or too long a message. Nothing more of it is read. */
  onBreach(what: string): void;
}

/**
 * JSON-RPC on a socket, one message a line. `onEnd` is called once the socket has closed and all that arrived before
 * was handled, so a last answer is never lost.
 */
export function openWire(socket: Duplex, onEnd: () => void, guard?: Guard): MessageConnection {
  const connection = createMessageConnection(new LineReader(socket, guard), new LineWriter(socket));
  connection.onNotification(CAUGHT_UP, () => void socket.resume());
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
  constructor(
    private readonly socket: Duplex,
    private readonly guard: Guard | undefined,
  ) {
    super();
  }

  listen(deliver: DataCallback): Disposable {
    const { socket, guard } = this;
    const lines = new LineSplitter(0, guard?.maxMessageBytes ?? MAX_MESSAGE_BYTES);
    // These take their turn behind the messages that came before them.
    const mark = (method: string): void => deliver({ jsonrpc: '2.0', method } as Message);
    socket.on('data', (chunk: Buffer) => {
      if (guard && lines.unfinishedBytes + chunk.length > guard.maxMessageBytes) return breach('too long a message');
      for (const { bytes } of lines.push(chunk)) {
        const message = parseObject(bytes.toString());
        if (guard && message?.method && ('id' in message || message.method === CAUGHT_UP)) return breach('a request');
        if (message) deliver(message as unknown as Message);
      }
      if (!guard) return;
      // It is read no faster than it is handled, so it cannot fill the memory.
      socket.pause();
      mark(CAUGHT_UP);
    });
    function breach(what: string): void {
      socket.pause();
      guard?.onBreach(what);
    }
    if (socket.closed) mark(ENDED);
    else socket.once('close', () => mark(ENDED)).resume();
    return { dispose: () => socket.destroy() };
  }
}

/** Writes at once, so that messages keep their order and a slow reader shows in the socket's `writableLength`. */
class LineWriter extends AbstractMessageWriter {
  constructor(private readonly socket: Duplex) {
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
