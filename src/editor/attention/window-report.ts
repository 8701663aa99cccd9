import * as vscode from 'vscode';
import { coalesce } from '../../base/coalesce';
import { ALERT_KINDS } from '../../sessions/alerts';
import type { Host } from '../host';
import { onDidChangeSettings, setting } from '../settings';
import { terminalsByPid } from '../terminals';

/** What began to wait earlier than this before the window opened is no news. The margin covers a reload. */
const RELOAD_MS = 30_000;

/** Keeps the runner told whether a person is at this window, which terminals it has, and what it notifies of. */
export function reportWindow(host: Host): void {
  let newsSince = new Date(Date.now() - RELOAD_MS);
  const send = coalesce(async () => {
    const pids = [...(await terminalsByPid()).keys(), process.pid];
    const { focused, active } = vscode.window.state;
    const reasons = ALERT_KINDS.filter((reason) => setting(`notifications.${reason}`, reason !== 'finished'));
    const alerts = { reasons, since: newsSince.toISOString() };
    await host.runner.current?.call('attention/window', {
      name: vscode.workspace.name ?? '',
      focused,
      active,
      pids,
      alerts,
    });
  });
  const report = (): void => host.background('Reporting the window', send());
  const reportOnceStarted = ({ processId }: vscode.Terminal): void => void processId.then(report);

  host.runner.onDidConnect(() => {
    report();
    vscode.window.terminals.forEach(reportOnceStarted);
  });
  // The next runner does not know what this one has notified of.
  host.runner.onDidDisconnect(() => (newsSince = new Date()));
  host.own(onDidChangeSettings(['notifications'], report));
  host.own(vscode.window.onDidChangeWindowState(report));
  host.own(vscode.window.onDidOpenTerminal(reportOnceStarted));
  host.own(vscode.window.onDidCloseTerminal(report));
  // A relaunch gives a terminal another process, and has no event of its own.
  host.own(vscode.window.onDidChangeTerminalShellIntegration(report));
}
