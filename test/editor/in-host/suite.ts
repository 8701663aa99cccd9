// Runs inside the extension host, so it works in desktop VS Code too, where there is no page to drive.
import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { promisify } from 'node:util';
import * as vscode from 'vscode';
import { waitFor } from '../../support/wait';

export async function run() {
  const extension = vscode.extensions.getExtension('hailtree.hailtree');
  await extension.activate();
  const hailtree = async (...args) => {
    const cli = path.join(extension.extensionPath, 'dist', 'cli.js');
    const env = { ...process.env, ELECTRON_RUN_AS_NODE: '1' };
    return JSON.parse((await promisify(execFile)(process.execPath, [cli, ...args, '--json'], { env })).stdout);
  };

  const registered = await vscode.commands.getCommands();
  const declared = extension.packageJSON.contributes.commands.map(({ command }) => command);
  assert.deepEqual(
    declared.filter((id) => !registered.includes(id)),
    [],
    'every declared command is registered',
  );

  await waitFor('the window to start the runner', async () => (await hailtree('runner', 'status')).running);
  await hailtree('agent', 'create', 'greeter');
  assert.equal((await hailtree('run', 'greeter', '<<say Hello.>>')).text, 'Hello.');

  await vscode.commands.executeCommand('hailtree.openAgent', { agent: { name: 'greeter' } });
  await waitFor("the agent's panel", () =>
    vscode.window.tabGroups.all.flatMap(({ tabs }) => tabs).some(({ label }) => label.includes('greeter')),
  );

  // VS Code reports success when the extension host dies, so success has to leave a mark.
  fs.writeFileSync(path.join(process.env.HOME, 'passed'), '');
}
