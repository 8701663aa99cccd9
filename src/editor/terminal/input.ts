// Tells what the user has typed into this window's terminals from what Hailtree has.
import type * as vscode from 'vscode';
import { lastInput, terminalDevice } from '../../sessions/terminal-input';

/** A program reads its keys a moment after they were sent. */
const DELIVERY_MS = 2000;

const ownInputAt = new WeakMap<vscode.Terminal, number>();
const devices = new WeakMap<vscode.Terminal, { pid: number; path: string | undefined }>();

export function typeInto(terminal: vscode.Terminal, keys: string): void {
  ownInputAt.set(terminal, Date.now());
  terminal.sendText(keys, false);
}

/** A time at which the user gave it input, or 0. For Claude Code, taking and losing the focus are input too. */
export async function userInputAt(terminal: vscode.Terminal): Promise<number> {
  const pid = await terminal.processId;
  if (!pid) return 0;
  if (devices.get(terminal)?.pid !== pid) devices.set(terminal, { pid, path: await terminalDevice(pid) });
  const device = devices.get(terminal)?.path;
  const at = (device && (await lastInput(device))?.notedAt) || 0;
  return at > (ownInputAt.get(terminal) ?? 0) + DELIVERY_MS ? at : 0;
}
