import fs from 'node:fs';
import { createInterface } from 'node:readline/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import tty from 'node:tty';
import { HailtreeError } from '../../base/errors';
import { plainText } from '../../conversation/safe-text';

const TYPE_AHEAD_MS = 50;

/** The keyboard of the person who sees stderr, if there is one. It is still there when stdin is a pipe. */
export function findKeyboard(): tty.ReadStream | undefined {
  if (!process.stderr.isTTY) return undefined;
  if (process.stdin.isTTY && !process.stdin.readableEnded) return process.stdin;
  try {
    return new tty.ReadStream(fs.openSync(process.platform === 'win32' ? '\\\\.\\CONIN$' : '/dev/tty', 'r+'));
  } catch {
    return undefined;
  }
}

/** The same only while it is stdin. A command whose stdin is something else runs in a script. */
export function ownKeyboard(): tty.ReadStream | undefined {
  return process.stdin.isTTY ? findKeyboard() : undefined;
}

/** Returns only after a yes. `otherwise` says what has not happened then. */
export async function getAgreement(question: string, otherwise: string): Promise<void> {
  const keyboard = ownKeyboard();
  if (!keyboard) throw new HailtreeError('usage', `${otherwise} Add --yes to go ahead.`);
  if (!(await confirm(keyboard, question))) throw new HailtreeError('cancelled', otherwise);
}

/** Asks for a line. It gives undefined after Ctrl+D, or when `signal` takes the question back. */
export async function askLine(
  keyboard: tty.ReadStream,
  question: string,
  signal?: AbortSignal,
): Promise<string | undefined> {
  // What was typed before the question appeared is no answer to it.
  keyboard.resume();
  await sleep(TYPE_AHEAD_MS);
  keyboard.pause().unref();
  if (signal?.aborted || keyboard.readableEnded) return undefined;

  const lines = createInterface({ input: keyboard.ref(), output: process.stderr, historySize: 0 });
  const closed = new Promise<undefined>((resolve) => lines.once('close', () => resolve(undefined)));
  // While a line is edited, Ctrl+C is a key and not a signal.
  lines.on('SIGINT', () => {
    if (!process.emit('SIGINT')) lines.close();
  });
  const close = (): void => lines.close();
  signal?.addEventListener('abort', close);
  const line = await Promise.race([lines.question(plainText(question)).catch(() => undefined), closed]);
  signal?.removeEventListener('abort', close);
  close();
  keyboard.unref();
  if (line === undefined) process.stderr.write('\n');
  return line?.trim();
}

export async function confirm(keyboard: tty.ReadStream, question: string): Promise<boolean> {
  return /^y(es)?$/i.test((await askLine(keyboard, `${question} [y/N] `)) ?? '');
}
