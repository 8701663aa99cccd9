import * as vscode from 'vscode';
import { coalesce } from '../../base/coalesce';
import type { Host } from '../host';
import { terminalsByPid } from '../terminals';

/** Keeps the runner told whether a person is at this window, and which terminals it has. */
export function reportWindow(host: Host): void {
  const send = coalesce(async () => {
    const pids = [...(await terminalsByPid()).keys(), process.pid];
    const { focused, active } = vscode.window.state;
    await host.runner.current?.call('attention/window', { name: vscode.workspace.name ?? '', focused, active, pids });
  });
  const report = (): void => host.background('Reporting the window', send());
  const reportOnceStarted = ({ processId }: vscode.Terminal): void => void processId.then(report);

  host.runner.onDidConnect(() => {
    report();
    vscode.window.terminals.forEach(reportOnceStarted);
  });
  host.own(vscode.window.onDidChangeWindowState(report));
  host.own(vscode.window.onDidOpenTerminal(reportOnceStarted));
  host.own(vscode.window.onDidCloseTerminal(report));
  // A relaunch gives a terminal another process, and has no event of its own.
  host.own(vscode.window.onDidChangeTerminalShellIntegration(report));
}
