import path from 'node:path';
import * as vscode from 'vscode';
import { agentFacts, agentStatus } from '../../api/agent-labels';
import type { Agent } from '../../api/agents';
import type { RunnerApi } from '../../api/methods';
import type { Ask } from '../../conversation/asks';
import { oneLine } from '../../conversation/safe-text';
import type { Host } from '../host';
import { agentIcon } from './labels';

interface Row {
  agent: Agent;
}

/** The Agents view. It follows the runner's events, and keeps the last rows while no runner is there. */
export class AgentsView implements vscode.TreeDataProvider<Row> {
  private readonly changed = new vscode.EventEmitter<void>();
  readonly onDidChangeTreeData = this.changed.event;

  private readonly view: vscode.TreeView<Row>;
  private agents = new Map<string, Agent>();

  constructor(private readonly host: Host) {
    const { runner, asks } = host;
    this.view = host.own(vscode.window.createTreeView('hailtree.agents', { treeDataProvider: this }));
    runner.on('agent/changed', (agent) => {
      this.agents.set(agent.name, agent);
      this.changed.fire();
    });
    runner.on('agent/deleted', ({ name }) => {
      this.agents.delete(name);
      this.changed.fire();
    });
    asks.onDidChange(() => this.changed.fire());
    runner.onDidConnect((client) => host.background('Listing the agents', this.load(client)));
    runner.onDidDisconnect(() => this.showOffline());
    runner.onDidFail(() => this.showOffline());
  }

  async load(runner: RunnerApi): Promise<void> {
    this.show(await runner.call('agent/list'), 'online');
  }

  getChildren(parent?: Row): Row[] {
    const agents = parent ? [] : [...this.agents.values()];
    return agents.sort((a, b) => a.name.localeCompare(b.name)).map((agent) => ({ agent }));
  }

  getTreeItem({ agent }: Row): vscode.TreeItem {
    const ask = this.host.asks.value.find((open) => open.agent === agent.name);
    const description = describe(agent, ask);
    return {
      id: agent.name,
      label: agent.name,
      description,
      iconPath: agentIcon(agent),
      contextValue: `agent ${agent.state}`,
      accessibilityInformation: { label: `${agent.name}, ${description}` },
      command: { command: 'hailtree.openAgent', title: 'Open', arguments: [{ agent: { name: agent.name } }] },
    };
  }

  /** The tooltip is made when it is shown, since it tells how long ago the last run was. */
  resolveTreeItem(item: vscode.TreeItem, { agent }: Row): vscode.TreeItem {
    const facts = agentFacts(agent, process.env).map(([label, value]) => `${label}: ${oneLine(value, 500)}`);
    item.tooltip = [agent.name, ...facts].join('\n');
    return item;
  }

  private showOffline(): void {
    const resting = [...this.agents.values()].map((agent): Agent => ({ ...agent, state: 'idle', heldBecause: null }));
    this.show(resting, 'offline');
  }

  private show(agents: Agent[], runner: 'online' | 'offline'): void {
    this.agents = new Map(agents.map((agent) => [agent.name, agent]));
    const isStale = runner === 'offline' && agents.length > 0;
    this.view.message = isStale ? 'The runner is not running. It starts when you use an agent.' : undefined;
    void vscode.commands.executeCommand('setContext', 'hailtree.runner', runner);
    this.changed.fire();
  }
}

function describe(agent: Agent, ask: Ask | undefined): string {
  const state = agentStatus(agent);
  return [
    ask && agent.state === 'waiting' ? state.replace('waiting', `waiting: ${ask.kind}`) : state,
    agent.place === 'folder' && path.basename(agent.cwd),
    agent.place === 'worktree' && agent.branch,
    agent.permissions !== 'ask' && agent.permissions,
    agent.model,
  ]
    .flatMap((part) => (part ? oneLine(part) : []))
    .join(' · ');
}
