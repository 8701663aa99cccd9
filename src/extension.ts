import type * as vscode from 'vscode';
import { registerActions } from './editor/actions';
import { registerAgents } from './editor/agents';
import { registerAttention } from './editor/attention';
import { registerConnection } from './editor/connection';
import { registerDiscord } from './editor/discord';
import { registerHistory } from './editor/history';
import { Host } from './editor/host';
import { registerMachines } from './editor/machines';
import { registerNeedsYou } from './editor/needs-you';
import { registerPanel } from './editor/panel';
import { registerReview } from './editor/review';
import { registerSessions } from './editor/sessions';
import { registerSetup } from './editor/setup';
import { registerTerminal } from './editor/terminal';

const FEATURES = [
  registerConnection,
  registerMachines,
  registerSessions,
  registerNeedsYou,
  registerAgents,
  registerHistory,
  registerPanel,
  registerAttention,
  registerActions,
  registerReview,
  registerTerminal,
  registerDiscord,
  registerSetup,
];

export function activate(context: vscode.ExtensionContext): void {
  const host = new Host(context);
  for (const register of FEATURES) {
    try {
      register(host);
    } catch (error) {
      // VS Code would only log this, and the other features can still work.
      host.showError(error);
    }
  }
}
