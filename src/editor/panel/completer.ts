import path from 'node:path';
import * as vscode from 'vscode';
import { machineOfPath } from '../../conversation/machines';
import { unignoredFiles } from '../../git/files';
import type { Completion, Trigger } from '../../webview/messages';
import type { Host } from '../host';
import { rank } from './rank';

/** Somebody is typing, so the editor's own search takes over long before git's time limit. */
const GIT_PATIENCE_MS = 10_000;
const MAX_FILES = 50_000;
const FRESH_MS = 10_000;

/** These are offered before the agent's first run too, when its CLI has not listed its commands yet. */
const BASIC_COMMANDS = [
  { name: 'clear', description: 'Start a new conversation' },
  { name: 'compact', description: 'Summarize the conversation to free up context' },
];

/** Finds the files and commands that an agent's message can name. */
export class Completer {
  private listing: { at: number; files: Promise<string[]> } | undefined;

  constructor(
    private readonly host: Host,
    private readonly agent: string,
    private readonly cwd: () => string | undefined,
  ) {}

  async find(trigger: Trigger, query: string): Promise<Completion[]> {
    if (trigger === '/') {
      const reported = (await this.host.runner.current?.call('agent/commands', { name: this.agent })) ?? [];
      const commands = new Map([...reported, ...BASIC_COMMANDS].map(({ name, description }) => [name, description]));
      const names = [...commands.keys()].filter((name) => !name.startsWith('_'));
      return rank(names, query).map((text) => ({ text, detail: commands.get(text) ?? '' }));
    }
    const cwd = this.cwd();
    if (!cwd) return [];
    if (!this.listing || Date.now() - this.listing.at > FRESH_MS)
      this.listing = { at: Date.now(), files: listFiles(this.host, cwd) };
    const found = rank(await this.listing.files, query);
    return found.map((text) => ({ text, detail: text.replace(/[^/]*\/?$/, '') }));
  }
}

/** The files and folders below `cwd`, with forward slashes. A folder ends in one. */
async function listFiles(host: Host, cwd: string): Promise<string[]> {
  const files = await (machineOfPath(cwd)
    ? host.runner.call('file/list', { folder: cwd }).catch(() => [])
    : ownFiles(cwd));
  const folders = files.flatMap((file) => [...file.matchAll(/\//g)].map(({ index }) => file.slice(0, index + 1)));
  return [...new Set([...files, ...folders])];
}

async function ownFiles(cwd: string): Promise<string[]> {
  const signal = AbortSignal.timeout(GIT_PATIENCE_MS);
  const tracked = await unignoredFiles(cwd, { env: process.env, signal }).catch(() => []);
  return (tracked.length > 0 ? tracked : await allFiles(cwd)).slice(0, MAX_FILES);
}

async function allFiles(cwd: string): Promise<string[]> {
  const everything = new vscode.RelativePattern(vscode.Uri.file(cwd), '**/*');
  const uris = await vscode.workspace.findFiles(everything, '**/{.git,node_modules}/**', MAX_FILES);
  return uris.map(({ fsPath }) => path.relative(cwd, fsPath).replaceAll(path.sep, '/'));
}
