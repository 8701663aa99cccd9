import * as vscode from 'vscode';
import { HistoryClient } from '../../history/client';
import type { Host } from '../host';
import { type AgentTarget, pickAgent } from '../pick-agent';
import { clientContext, onDidChangeSettings } from '../settings';
import { exportSession } from './export';
import { pickPastSession, type SessionTarget, sessionOf } from './picker';
import { forgetRegistered, openAgentInTerminal, resumeSession } from './resume';
import { registerHistoryView } from './view';

export function registerHistory(host: Host): void {
  const history = host.own(new HistoryClient(clientContext));
  host.own(onDidChangeSettings(['configDirs'], () => history.dispose()));
  host.own(host.sessions.onDidChange(forgetRegistered));
  registerHistoryView(host, history);

  host.command('hailtree.searchHistory', async () => {
    const { session, button } = await pickPastSession(host, history, { title: 'Search History', buttons: true });
    const { match, offset } = 'match' in session ? session : { match: null, offset: null };
    const target = { session, match: match ?? undefined, offset: offset ?? undefined };
    await vscode.commands.executeCommand(button ?? 'hailtree.openTranscript', target);
  });
  host.command('hailtree.resumeSession', async (target?: SessionTarget) => {
    host.requireTrust();
    await resumeSession(host, await sessionOf(host, history, target, 'Resume Session'));
  });
  host.command('hailtree.exportSession', async (target?: SessionTarget) =>
    exportSession(history, await sessionOf(host, history, target, 'Export Session as Markdown')),
  );
  host.command('hailtree.openAgentInTerminal', async (target?: AgentTarget) => {
    host.requireTrust();
    await openAgentInTerminal(host, await pickAgent(host, target, 'Whose conversation moves to a terminal?'));
  });
}
