import * as vscode from 'vscode';
import type { Agent, Run } from '../../api/agents';
import type { Snapshot } from '../../api/conversations';
import { coalesce } from '../../base/coalesce';
import { errorMessage } from '../../base/errors';
import { abbreviateHome } from '../../base/paths';
import { wasTakenBack } from '../../client/agent-labels';
import { readerOf } from '../../client/stand-in';
import { oneLine } from '../../conversation/safe-text';
import { gitFacts } from '../../sessions/git';
import type { Action, FromPage, Header } from '../../webview/messages';
import type { Host } from '../host';
import { Composer, type Returned } from './composer';
import { ConversationFeed } from './conversation-feed';
import type { Page } from './page';

const STATES: Record<Agent['state'], [Header['state'], string]> = {
  idle: ['idle', 'Idle'],
  working: ['working', 'Working'],
  waiting: ['blocked', 'Needs your answer'],
  held: ['finished', 'Held'],
};

const COMMANDS: Partial<Record<Action, string>> = {
  model: 'hailtree.changeAgentModel',
  permissions: 'hailtree.changeAgentPermissions',
};

/** An agent's conversation. The runner has all of its state, so a reload or a second window only has to ask again. */
export class AgentPanel {
  private readonly composer: Composer;
  private agent: Agent | undefined;
  private running: Run | undefined;
  private queue: Run[] = [];
  private problem: string | undefined;
  private feed: ConversationFeed | undefined;
  private isReady = false;

  constructor(
    private readonly host: Host,
    readonly page: Page,
    readonly name: string,
  ) {
    const { runner } = host;
    this.composer = new Composer(host, page, name, () => this.agent?.cwd);
    page.onMessage((message) => this.handle(message));
    page.owned.add(runner.onDidConnect(() => this.problem !== undefined && void this.show()));
    page.owned.add(
      runner.onDidDisconnect(() => this.fail('The runner has stopped. It starts again with your next message.')),
    );
    page.owned.defer(() => this.feed?.dispose());
  }

  /** Adds `text` to the draft and puts the cursor there. */
  compose(text: string): void {
    this.composer.insert({ text, files: [] });
  }

  /** Puts a message that did not run back into the draft. */
  takeBack(message: Returned): void {
    this.composer.takeBack(message);
  }

  private async handle(message: FromPage): Promise<unknown> {
    const { name } = this;
    const { runner } = this.host;
    switch (message.type) {
      case 'ready':
        this.isReady = true;
        return this.show();
      case 'load':
        return message.part === 'earlier' && this.feed?.loadEarlier();
      case 'load-subagent':
        return this.feed?.followSubagent(message.id, message.subagentId);
      case 'action': {
        const command = COMMANDS[message.action];
        return command ? vscode.commands.executeCommand(command, { agent: { name } }) : this.show();
      }
      case 'stop': {
        // Stopping also withdraws the queue. What was typed here goes back into the message box.
        const ended = await runner.call('agent/stop', { name });
        return ended.filter(wasTakenBack).forEach((run) => this.takeBack(run));
      }
      case 'withdraw': {
        // The same call would stop a message that has begun to run since the click.
        if (!this.queue.some(({ runId }) => runId === message.runId)) return undefined;
        const run = await runner.call('run/stop', { runId: message.runId });
        return message.edit && this.composer.takeBack(run);
      }
      default:
        return undefined;
    }
  }

  private readonly show = coalesce(async () => {
    if (!this.isReady || this.page.owned.isDisposed) return;
    this.feed?.dispose();
    try {
      const runner = readerOf(await this.host.runner.connect());
      if (this.page.owned.isDisposed) return;
      this.feed = new ConversationFeed(
        this.page,
        runner,
        { agent: this.name },
        {
          onSnapshot: ({ work }) => this.begin(work),
          onReset: () => void this.show(),
          onRun: (run) => this.track(run),
          onAgent: (agent) => this.update(agent),
        },
      );
      await this.feed.open();
    } catch (error) {
      this.fail(errorMessage(error));
    }
  });

  private begin(work: Snapshot['work']): void {
    this.problem = undefined;
    this.running = work?.running ?? undefined;
    this.setQueue(work?.queue ?? []);
    this.update(work?.agent);
  }

  private track(run: Run): void {
    if (run.status === 'running') this.running = run;
    else if (run.runId === this.running?.runId) this.running = undefined;
    const others = this.queue.filter(({ runId }) => runId !== run.runId);
    if (run.status !== 'queued') this.setQueue(others);
    else this.setQueue([...others, run].sort((a, b) => a.createdAt.localeCompare(b.createdAt)));
    this.update(this.agent);
  }

  private setQueue(runs: Run[]): void {
    this.queue = runs;
    const queue = runs.map(({ runId, prompt, attachments }) => ({
      runId,
      prompt: oneLine(prompt, 300),
      attachments: attachments.length,
    }));
    this.page.post({ type: 'queue', queue });
  }

  private fail(problem: string): void {
    this.problem = problem;
    this.feed?.dispose();
    this.update(this.agent);
  }

  private update(agent: Agent | undefined): void {
    this.agent = agent;
    const { problem } = this;
    const [state, stateLabel] = (!problem && agent && STATES[agent.state]) || (['ended', 'Not connected'] as const);
    this.page.setHeader({
      title: this.name,
      state,
      stateLabel,
      since: this.running?.startedAt ?? null,
      cwd: agent?.cwd ?? null,
      folder: agent ? (agent.place === 'workspace' ? 'Own workspace' : abbreviateHome(agent.cwd, process.env)) : null,
      branch: agent && agent.place !== 'workspace' ? (gitFacts(agent.cwd)?.branch ?? null) : null,
      model: agent ? (agent.fullModel ?? agent.model ?? 'default') : null,
      preset: agent?.permissions ?? null,
      notice: problem ?? agent?.heldBecause ?? null,
      actions: problem ? ['reconnect'] : ['model', 'permissions'],
    });
  }
}
