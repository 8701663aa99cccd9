import * as vscode from 'vscode';
import type { Host } from '../host';
import { type AgentTarget, pickAgent } from '../pick-agent';
import type { Returned } from './composer';
import type { Panels, TranscriptRequest } from './panels';
import { quoteSelection } from './selection';

const VIEW_TYPE = 'hailtree.conversation';

export function registerPanel(host: Host): void {
  let loading: Promise<Panels> | undefined;
  const panels = (): Promise<Panels> =>
    (loading ??= import('../webviews').then(({ createPanels }) => createPanels(host, VIEW_TYPE)));

  host.command('hailtree.openAgent', async (target?: AgentTarget, returned?: { messages?: Returned[] }) => {
    // Text comes back also when the runner cannot be reached.
    const { name } = (returned?.messages && target?.agent) || (await pickAgent(host, target, 'Open which agent?'));
    const panel = (await panels()).openAgent(name);
    for (const message of returned?.messages ?? []) panel.takeBack(message);
  });
  // The panel adds `from`, the first prompt to take back.
  host.command('hailtree.undoLastTurn', async (target?: AgentTarget & { from?: string }) => {
    const agent = await pickAgent(host, target, "Undo which agent's last turn?");
    await (await panels()).undo(agent, target?.from);
  });
  host.command('hailtree.openTranscript', async (request: TranscriptRequest) =>
    (await panels()).openTranscript(request),
  );
  host.command('hailtree.sendSelection', async (target?: AgentTarget) => {
    const quote = quoteSelection(vscode.window.activeTextEditor);
    const { name, cwd } = await pickAgent(host, target, 'Send the selection to which agent?');
    (await panels()).openAgent(name, quote(cwd));
  });
  host.own(
    vscode.window.registerWebviewPanelSerializer(VIEW_TYPE, {
      deserializeWebviewPanel: async (panel, state) => (await panels()).restore(panel, state),
    }),
  );
}
