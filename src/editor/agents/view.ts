import path from 'node:path';
import * as vscode from 'vscode';
import type { Agent } from '../../api/agents';
import type { RunnerApi } from '../../api/methods';
import type { Schedule } from '../../api/schedules';
import type { Cell } from '../../base/cell';
import { agentFacts, agentStatus } from '../../client/agent-labels';
import type { Ask } from '../../conversation/asks';
import { machineOf } from '../../conversation/machines';
import { oneLine } from '../../conversation/safe-text';
import type { Host } from '../host';
import { RowTree, type TreeRow } from '../row-tree';
import { followSchedules } from '../schedules/feed';
import { scheduleFacts, scheduleItem } from '../schedules/row';
import { idWith, workFacts, workLine, type WorkLine } from '../work-line';
import { agentIcon, type AgentState, shownState } from './labels';

interface Row extends TreeRow<Row> {
  agent: Agent;
  state: AgentState;
  description: string;
  tooltip: string;
  /** In the rows below an agent's own. */
  work?: WorkLine;
  schedule?: Schedule;
}

/** A tooltip tells how long ago the last run was, and VS Code keeps it until its row is redrawn. */
const TICK_MS = 60_000;

/** The Agents view. It follows the runner's events, and keeps the last rows while no runner is there. */
export class AgentsView extends RowTree<Row> {
  private readonly view: vscode.TreeView<Row>;
  private readonly schedules: Cell<Schedule[]>;
  private agents = new Map<string, Agent>();

  constructor(private readonly host: Host) {
    super();
    const { runner, asks, sessions, machines } = host;
    this.view = host.own(vscode.window.createTreeView('hailtree.agents', { treeDataProvider: this }));
    runner.on('agent/changed', (agent) => {
      this.agents.set(agent.name, agent);
      this.update();
    });
    runner.on('agent/deleted', ({ name }) => {
      this.agents.delete(name);
      this.update();
    });
    this.schedules = followSchedules(host);
    this.schedules.onDidChange(() => this.update());
    asks.onDidChange(() => this.update());
    sessions.onDidChange(() => this.update());
    // The agents of one that was removed go with it.
    machines.onDidChange(() => runner.current && host.background('Listing the agents', this.load(runner.current)));
    host.own(this.redrawWhileVisible(this.view, TICK_MS));
    runner.onDidConnect((client) => host.background('Listing the agents', this.load(client)));
    runner.onDidDisconnect(() => this.showOffline());
    runner.onDidFail(() => this.showOffline());
  }

  async load(runner: RunnerApi): Promise<void> {
    this.show(await runner.call('agent/list'), 'online');
  }

  protected build(): Row[] {
    const agents = [...this.agents.values()].sort(byMachineAndName);
    return agents.map((agent) => {
      const ask = this.host.asks.value.find((open) => open.agent === agent.name);
      const state = shownState(agent, this.host.sessions.value, this.host.machines.value);
      const row = { agent, state, description: describe(agent, state, ask), children: [] };
      const work = workLine(agent);
      const tooltip = factLines([...agentFacts(agent, process.env, state), ...workFacts(agent)]);
      const children: Row[] = work
        ? [{ ...row, id: `${agent.name} work`, work, tooltip: factLines(workFacts(agent)) }]
        : [];
      for (const schedule of this.schedules.value.filter((each) => each.agent === agent.name))
        children.push({ ...row, id: `schedule ${schedule.id}`, schedule, tooltip: factLines(scheduleFacts(schedule)) });
      return { ...row, id: idWith(agent.name, children[0]), tooltip: `${agent.name}\n${tooltip}`, children };
    });
  }

  protected itemOf({ agent, state, description, work, schedule, children }: Row): vscode.TreeItem {
    const { None, Expanded } = vscode.TreeItemCollapsibleState;
    const target = { agent: { name: agent.name } };
    if (schedule) return scheduleItem(schedule);
    if (work) {
      return {
        label: work.label,
        description: work.description,
        iconPath: new vscode.ThemeIcon(work.icon, work.color && new vscode.ThemeColor('list.warningForeground')),
        contextValue: `work ${agent.place}`,
        command: { command: 'hailtree.showChanges', title: 'Review Changes', arguments: [target] },
      };
    }
    return {
      label: agent.name,
      description,
      iconPath: agentIcon(state),
      contextValue: `agent ${agent.state} ${machineOf(agent.name) ? 'remote ' : ''}${agent.place}`,
      collapsibleState: children.length > 0 ? Expanded : None,
      accessibilityInformation: { label: `${agent.name}, ${description}` },
      command: { command: 'hailtree.openAgent', title: 'Open', arguments: [target] },
    };
  }

  protected tooltipOf({ tooltip }: Row): string {
    return tooltip;
  }

  private showOffline(): void {
    const resting = [...this.agents.values()].map((agent): Agent => ({ ...agent, state: 'idle', heldBecause: null }));
    this.show(resting, 'offline');
  }

  private show(agents: Agent[], runner: 'online' | 'offline'): void {
    this.agents = new Map(agents.map((agent) => [agent.name, agent]));
    const isStale = runner === 'offline' && agents.length > 0;
    this.view.message = isStale ? 'The runner is not running. It starts when you use an agent.' : undefined;
    this.host.setContext('hailtree.runner', runner);
    this.update();
  }
}

function byMachineAndName(a: Agent, b: Agent): number {
  return (machineOf(a.name) ?? '').localeCompare(machineOf(b.name) ?? '') || a.name.localeCompare(b.name);
}

function factLines(facts: [string, string][]): string {
  return facts.map(([label, value]) => `${label}: ${oneLine(value, 500)}`).join('\n');
}

function describe(agent: Agent, state: AgentState, ask: Ask | undefined): string {
  const status = agentStatus(agent, state);
  return [
    ask && state === 'waiting' ? status.replace('waiting', `waiting: ${ask.kind}`) : status,
    agent.place === 'folder' && path.basename(agent.cwd),
    agent.place === 'worktree' && agent.branch,
    agent.permissions !== 'ask' && agent.permissions,
    agent.model,
  ]
    .flatMap((part) => (part ? oneLine(part) : []))
    .join(' · ');
}
