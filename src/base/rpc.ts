// JSON-RPC between processes and threads, over which an error keeps its code.
import type { MessagePort, Worker } from 'node:worker_threads';
import {
  createMessageConnection,
  type MessageConnection,
  PortMessageReader,
  PortMessageWriter,
  ResponseError,
} from 'vscode-jsonrpc/node';
import { errorMessage, HailtreeError, isHailtreeError } from './errors';
import { asObject, asString } from './json';

const APPLICATION_ERROR = -32000;

export function connectThread(port: MessagePort | Worker): MessageConnection {
  return createMessageConnection(new PortMessageReader(port), new PortMessageWriter(port));
}

export function toResponseError(error: unknown): ResponseError<{ code: string }> {
  return new ResponseError(APPLICATION_ERROR, errorMessage(error), {
    code: isHailtreeError(error) ? error.code : 'internal',
  });
}

/** Undefined for an error that the other end did not send: the connection ended before its answer came. */
export function fromResponseError(error: unknown): HailtreeError | undefined {
  const code = error instanceof ResponseError ? asString(asObject(error.data)?.code) : undefined;
  return code ? new HailtreeError(code, errorMessage(error)) : undefined;
}
