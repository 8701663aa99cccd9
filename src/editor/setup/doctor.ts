import * as vscode from 'vscode';
import { VERSION } from '../../base/version';
import type { Finding } from '../../setup/doctor/finding';
import { formatReport, summary } from '../../setup/doctor/report';
import type { Host } from '../host';
import { clientContext } from '../settings';

const REPORT = vscode.Uri.from({ scheme: 'hailtree-doctor', path: 'Hailtree Doctor' });
const REPORT_WIDTH = 100;
const MOST_BUTTONS = 3;

/** Run Doctor shows its report as a read-only document, which can be copied, and offers the fixes as buttons. */
export function registerDoctor(host: Host): void {
  const changed = host.own(new vscode.EventEmitter<vscode.Uri>());
  let report = 'Run "Hailtree: Run Doctor" for a new report.\n';
  const provider = { onDidChange: changed.event, provideTextDocumentContent: () => report };
  host.own(vscode.workspace.registerTextDocumentContentProvider(REPORT.scheme, provider));

  host.command('hailtree.runDoctor', async () => {
    const { runDoctor } = await import('../../setup/doctor/index');
    const findings = await vscode.window.withProgress(
      { location: vscode.ProgressLocation.Window, title: 'Hailtree is checking itself' },
      () => runDoctor({ surface: 'editor', ...clientContext(), mayRunCli: vscode.workspace.isTrusted }),
    );
    const heading = `Hailtree ${VERSION} in VS Code ${vscode.version} on ${process.platform}, ${new Date().toLocaleString()}`;
    report = `${heading}\n\n${formatReport(findings, { width: REPORT_WIDTH })}`;
    changed.fire(REPORT);
    await vscode.window.showTextDocument(REPORT, { preview: true });
    host.background('Offering the fixes', offerFixes(findings));
  });
}

async function offerFixes(findings: Finding[]): Promise<void> {
  const troubles = ['failed', 'warning'].flatMap((status) => findings.filter((finding) => finding.status === status));
  const fixes = new Map(troubles.flatMap(fixFor).map((fix) => [fix.title, fix]));
  if (fixes.size === 0) return;
  const buttons = [...fixes.values()].slice(0, MOST_BUTTONS);
  const fix = await vscode.window.showWarningMessage(`Hailtree's doctor: ${summary(findings)}`, ...buttons);
  if (fix) await vscode.commands.executeCommand(fix.command, ...((fix.arguments ?? []) as unknown[]));
}

function fixFor({ check, code, agent }: Finding): vscode.Command | [] {
  const settings = (title: string, name: string): vscode.Command => {
    return { title, command: 'workbench.action.openSettings', arguments: [`hailtree.${name}`] };
  };
  if (code === 'workspace-not-trusted') return { title: 'Manage Workspace Trust', command: 'workbench.trust.manage' };
  if (code === 'hook-launcher') return { title: 'Install Hook', command: 'hailtree.installHook' };
  if (code === 'autostart-broken') return { title: 'Install Autostart', command: 'hailtree.installAutostart' };
  if (code === 'runner-older') return { title: 'Stop Runner', command: 'hailtree.stopRunner' };
  if (check === 'claude-code') return settings('Set the Path of Claude Code', 'claudePath');
  if (check === 'config') return settings('Set the Config Folders', 'configDirs');
  if (check === 'discord') return { title: 'Set Up Discord', command: 'hailtree.setUpDiscord' };
  if (!agent) return [];
  return {
    title: `Edit Settings of ${agent}`,
    command: 'hailtree.editAgentSettings',
    arguments: [{ agent: { name: agent } }],
  };
}
