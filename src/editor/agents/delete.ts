import * as vscode from 'vscode';
import type { Agent } from '../../api/agents';
import { plainText } from '../../conversation/safe-text';
import type { Host } from '../host';
import { inert } from '../inert';

const DELETE = 'Delete';
const KEEP_MEMORY = 'Delete but Keep Memory';

/** Lists what will go, and deletes the agent once the user agrees. */
export async function deleteAgent(host: Host, { name }: Agent): Promise<void> {
  const plan = await host.runner.call('agent/delete', { name, dryRun: true });
  const detail = [section('This removes:', plan.removed), section('It keeps:', plan.kept)].join('\n\n').trim();
  const choice = await vscode.window.showWarningMessage(
    `Delete ${name}?`,
    { modal: true, detail },
    DELETE,
    KEEP_MEMORY,
  );
  if (!choice) return;
  const { kept } = await host.runner.call('agent/delete', { name, keepMemory: choice === KEEP_MEMORY });
  // What the dialog has named needs no second mention.
  const news = kept.filter((line) => !plan.kept.includes(line));
  if (news.length > 0) void vscode.window.showInformationMessage(inert(`Deleted ${name}. Kept: ${news.join('; ')}`));
}

function section(heading: string, lines: string[]): string {
  return lines.length > 0 ? plainText([heading, ...lines.map((line) => `• ${line}`)].join('\n')) : '';
}
