// The headless Chromium in which the tests' VS Code, or the panel's page alone, runs.
import { chromium } from 'playwright-core';
import type { Sandbox } from './sandbox';

const ARGS = [
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-gpu',
  '--disable-sync',
  '--no-first-run',
  // Storing compiled code costs more than the few windows of one profile get back.
  '--v8-cache-options=none',
  '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1',
];

/** It closes with the sandbox. Its profile is on disk, where the cache spares a second window the download. */
export async function openBrowser(box: Sandbox, executablePath: string, scale: number) {
  const context = await chromium.launchPersistentContext(box.folder('chromium'), {
    executablePath,
    args: ARGS,
    env: box.env,
    viewport: { width: 1280, height: 800 },
    deviceScaleFactor: scale,
    colorScheme: 'dark',
    // On loopback, compressing VS Code's 16 MB takes longer than sending them.
    extraHTTPHeaders: { 'Accept-Encoding': 'identity' },
    permissions: ['clipboard-read', 'clipboard-write'],
  });
  box.defer(() => context.close());
  // On Ctrl+C it has to end before its profile is removed.
  const { processInfo } = await (await context.browser().newBrowserCDPSession()).send('SystemInfo.getProcessInfo');
  box.adopt(processInfo.find(({ type }) => type === 'browser').id);
  context.setDefaultTimeout(40_000);
  return context;
}

/**
 * Chromium holds back updates of service workers until a page in view has come to rest, or for three minutes, and a
 * new webview stays blank behind such an update. VS Code under test may never rest, so a quiet page goes first.
 */
export async function finishStartUp(context, codeServerOrigin: string) {
  const [page] = context.pages();
  await page.goto(`${codeServerOrigin}/healthz`);
  await page.evaluate(async () => {
    const worker = await navigator.serviceWorker.register('/_static/out/browser/serviceWorker.js');
    await worker.update();
  });
}
