import fs from 'node:fs';
import path from 'node:path';
import * as vscode from 'vscode';
import { machineOfPath } from '../../conversation/machines';
import { gitFacts } from '../../sessions/git';
import { folderName } from '../../sessions/labels';
import type { Host } from '../host';
import { inert } from '../inert';

/** Each installs what its lock file says, and leaves that as it is. */
const INSTALLS: [lockFile: string, command: string][] = [
  ['pnpm-lock.yaml', 'pnpm install --frozen-lockfile'],
  ['yarn.lock', 'yarn install --frozen-lockfile'],
  ['bun.lock', 'bun install --frozen-lockfile'],
  ['bun.lockb', 'bun install --frozen-lockfile'],
  ['package-lock.json', 'npm ci'],
  ['uv.lock', 'uv sync --frozen'],
  ['poetry.lock', 'poetry install'],
  ['Pipfile.lock', 'pipenv sync --dev'],
  ['Gemfile.lock', 'bundle install'],
  ['composer.lock', 'composer install'],
  ['mix.lock', 'mix deps.get'],
  ['Cargo.lock', 'cargo fetch --locked'],
  ['go.sum', 'go mod download'],
];

export async function rememberedSetup(host: Host, folder: string): Promise<string | null> {
  return (await host.runner.call('setup/remembered', { folder })).command;
}

/** The `setup` for a new worktree, which is asked for only once in a repository. Backing out is a CancellationError. */
export async function firstSetup(host: Host, folder: string): Promise<string | undefined> {
  if ((await rememberedSetup(host, folder)) !== null) return undefined;
  const command = await askSetup(folder, null);
  if (command === undefined) throw new vscode.CancellationError();
  return command;
}

export async function askSetup(folder: string, current: string | null): Promise<string | undefined> {
  const facts = gitFacts(folder);
  const top = facts?.worktree ?? facts?.repo ?? folder;
  const typed = await vscode.window.showInputBox({
    title: inert(`Set-up Command for ${folderName(top)}`),
    prompt: 'Runs in each new worktree before its agent starts, and is remembered. Leave it empty for none.',
    placeHolder: 'No set-up',
    value:
      current ?? INSTALLS.find(([lockFile]) => !machineOfPath(top) && fs.existsSync(path.join(top, lockFile)))?.[1],
    ignoreFocusOut: true,
  });
  return typed?.trim();
}
