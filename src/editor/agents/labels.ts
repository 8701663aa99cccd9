import * as vscode from 'vscode';
import type { Agent } from '../../api/agents';

/** An agent's state as an icon whose shape tells it too, in the colours of the Sessions view. */
export function agentIcon({ state }: Agent): vscode.ThemeIcon {
  const coloured = (id: string, colour: string) => new vscode.ThemeIcon(id, new vscode.ThemeColor(colour));
  if (state === 'waiting') return coloured('bell-dot', 'charts.red');
  if (state === 'working') return coloured('play-circle', 'charts.green');
  if (state === 'held') return coloured('debug-pause', 'charts.yellow');
  return new vscode.ThemeIcon('hubot');
}
