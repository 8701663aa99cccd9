// Drives real VS Code (code-server) in headless Chromium, inside a sandbox.
import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { codeServerOptions, copyExtension } from '../../scripts/lib/code-server.js';
import { findChromium, findCodeServer } from '../../scripts/lib/programs.js';
import { finishStartUp, openBrowser } from './browser';
import type { Sandbox } from './sandbox';
import { waitFor } from './wait';
import { openWindow } from './window';

const QUIET_SETTINGS = {
  'workbench.startupEditor': 'none',
  'workbench.tips.enabled': false,
  'workbench.reduceMotion': 'on',
  'workbench.secondarySideBar.defaultVisibility': 'hidden',
  'workbench.welcomePage.walkthroughs.openOnInstall': false,
  // A test is quicker than a person, so an editor or a terminal that opens late would close its next quick pick.
  'workbench.quickOpen.closeOnFocusLost': false,
  'window.autoDetectColorScheme': true,
  'chat.disableAIFeatures': true,
  'telemetry.telemetryLevel': 'off',
  'extensions.autoCheckUpdates': false,
  'extensions.autoUpdate': false,
  'extensions.ignoreRecommendations': true,
  'remote.autoForwardPorts': false,
  'security.workspace.trust.startupPrompt': 'never',
  'terminal.integrated.enablePersistentSessions': false,
  'terminal.integrated.gpuAcceleration': 'off',
  'git.enabled': false,
};
/** Settings under which no blocked session puts a notification over the window. */
export const NO_ALERTS = Object.fromEntries(
  ['permission', 'question', 'error', 'form', 'dialog'].map((kind) => [`hailtree.notifications.${kind}`, false]),
);
// The other ninety add a quarter to the start of every window.
const NEEDED_BUILT_INS = ['theme-defaults', 'json', 'typescript-basics'];

/**
 * Opens a window on `folder` with the built extension, or with `vsix`, installed. It closes with the sandbox.
 * With `stock` it has all of VS Code's built-in extensions, as a user's has.
 * The result is a window (see window.ts) with `newWindow(folder)` and `configure(changes)`, which replaces the
 * changes of its last call.
 */
export async function openWorkbench(box: Sandbox, { folder = box.folder('project'), ...options } = {}) {
  const { context, origin, writeSettings } = await launch(box, options);
  const newWindow = (on = folder) => openWindow(context, `${origin}?folder=${encodeURIComponent(on)}`);

  /** The title tells when a window has read the settings. */
  async function configure(changes) {
    const mark = randomUUID();
    writeSettings({ ...changes, 'window.title': mark });
    const windows = context.pages().filter((page) => page.url().includes('?folder='));
    await Promise.all(windows.map((page) => page.waitForFunction((mark) => document.title === mark, mark)));
  }
  return { ...(await newWindow()), newWindow, configure, origin };
}

/** Runs the `run` function of a CommonJS file in the extension host, as VS Code does extension tests. Gives its log. */
export async function runInHost(box: Sandbox, file: string, options = {}) {
  const { context, origin } = await launch(box, options);
  // VS Code runs tests only for an extension under development, so an empty one stands in.
  const manifest = { name: 'tests', publisher: 'test', version: '0.0.0', engines: { vscode: '*' }, main: 'main.js' };
  box.write('tests/package.json', JSON.stringify(manifest));
  box.write('tests/main.js', '');
  const remote = (local) => `vscode-remote://${new URL(origin).host}${local}`;
  const payload = JSON.stringify([
    ['extensionDevelopmentPath', remote(box.folder('tests'))],
    ['extensionTestsPath', remote(file)],
  ]);

  const page = await context.newPage();
  const log = [];
  let hasEnded = false;
  await page.exposeFunction('codeAutomationLog', (_level, args) => log.push(args.join(' ')));
  await page.exposeFunction('codeAutomationExit', () => (hasEnded = true));
  await page.goto(`${origin}?${new URLSearchParams({ folder: box.folder('project'), payload })}`);
  await waitFor('the suite to end', () => hasEnded, 80_000);
  return log.join('\n');
}

async function launch(box: Sandbox, options) {
  const { vsix, stock = false, restricted = false, scale = 1, otherExtensions = {}, settings = {} } = options;
  const codeServer = findCodeServer();
  const executablePath = findChromium();
  if (!codeServer || !executablePath) throw new Error('These tests need code-server and Chromium: run .ci/run.');

  // Machine-scoped settings count only in the second file, and application-scoped ones only in the first.
  box.write('vscode/data/User/settings.json', JSON.stringify(QUIET_SETTINGS));
  const writeSettings = (changes) =>
    box.write('vscode/data/Machine/settings.json', JSON.stringify({ ...settings, ...changes }));
  writeSettings({});

  const { args, env, extensions } = codeServerOptions(codeServer, box.folder('vscode'), box.env);
  if (vsix) {
    const { code, stderr } = await box.spawn(codeServer, [...args, '--install-extension', vsix], { env }).done;
    if (code !== 0) throw new Error(`The VSIX did not install: ${stderr}`);
  } else {
    copyExtension(extensions);
    for (const [name, text] of Object.entries(otherExtensions)) box.write(path.join(extensions, name), text);
  }

  if (!stock) args.push(...onlyNeededBuiltIns(box, codeServer));
  if (!restricted) args.push('--disable-workspace-trust');
  args.push('--bind-addr', '127.0.0.1:0', '--auth', 'none');
  const server = box.spawn(codeServer, args, { env });
  const [origin, context] = await Promise.all([
    waitFor('code-server to listen', () => /listening on (http:\S+)/.exec(server.output.stdout)?.[1]),
    openBrowser(box, executablePath, scale),
  ]);
  // VS Code sets up welcome views and much else when it is idle, which on a busy machine can be a minute away. Without
  // this function it uses timers.
  if (!stock) await context.addInitScript('delete window.requestIdleCallback');
  await finishStartUp(context, origin);
  return { context, origin, writeSettings };
}

/** The arguments that leave the other built-in extensions out, or none if this code-server keeps them elsewhere. */
function onlyNeededBuiltIns(box: Sandbox, codeServer: string) {
  const all = path.resolve(codeServer, '../../share/code-server/lib/vscode/extensions');
  if (!fs.existsSync(all)) return [];
  const folder = box.folder('vscode/built-in');
  for (const name of NEEDED_BUILT_INS) fs.symlinkSync(path.join(all, name), path.join(folder, name));
  return ['--builtin-extensions-dir', folder];
}
