import path from 'node:path';
import * as vscode from 'vscode';
import { errorMessage, HailtreeError } from '../../base/errors';
import { userHome } from '../../base/paths';
import type { ToPage } from '../../webview/messages';
import type { Host } from '../host';

const MAX_SHOWN_BYTES = 10 * 1024 * 1024;
/** In an `img`, an SVG runs no script and loads nothing. */
const IMAGE_TYPES: Record<string, string> = {
  '.png': 'png',
  '.jpg': 'jpeg',
  '.jpeg': 'jpeg',
  '.gif': 'gif',
  '.webp': 'webp',
  '.svg': 'svg+xml',
};

/** What a card shows of a file that the agent has sent. */
export async function describeSentFile({ runner }: Host, name: string, id: string): Promise<ToPage> {
  try {
    const { path: file, bytes } = await runner.call('agent/sent-file', { name, id, maxBytes: 0 });
    const type = IMAGE_TYPES[path.extname(file).toLowerCase()];
    const base64 = type && (await runner.call('agent/sent-file', { name, id, maxBytes: MAX_SHOWN_BYTES })).base64;
    return { type: 'sent-file', id, bytes, image: base64 ? `data:image/${type};base64,${base64}` : undefined };
  } catch (error) {
    return { type: 'sent-file', id, problem: errorMessage(error) };
  }
}

/** Saves it as it was when it was sent. */
export async function saveSentFile({ runner }: Host, name: string, id: string): Promise<void> {
  const { path: file, base64 } = await runner.call('agent/sent-file', { name, id });
  if (base64 === null) {
    const message = `Hailtree keeps a sent file for 30 days, and only up to 25 MB, so it has no copy. The file was at ${file}.`;
    throw new HailtreeError('file-not-kept', message);
  }
  const defaultUri = vscode.Uri.file(path.join(userHome(process.env), path.basename(file)));
  const target = await vscode.window.showSaveDialog({ defaultUri });
  if (target) await vscode.workspace.fs.writeFile(target, Buffer.from(base64, 'base64'));
}
