import * as vscode from 'vscode';
import type { Agent, Run, Undo } from '../../api/agents';
import type { Snapshot } from '../../api/conversations';
import { coalesce } from '../../base/coalesce';
import { errorMessage } from '../../base/errors';
import { wasTakenBack } from '../../client/agent-labels';
import { readerOf } from '../../client/stand-in';
import type { Action, FromPage } from '../../webview/messages';
import type { Host } from '../host';
import { agentHeader } from './agent-header';
import { Composer, type Returned } from './composer';
import { ConversationFeed } from './conversation-feed';
import type { Page } from './page';
import { Queue } from './queue';
import { describeSentFile, saveSentFile } from './sent-files';
import { actOnSetup } from './setup-actions';
import { SetupOutput } from './setup-output';
import { showCopies } from './undo';

const COMMANDS: Partial<Record<Action, string>> = {
  model: 'hailtree.changeAgentModel',
  effort: 'hailtree.changeAgentEffort',
  permissions: 'hailtree.changeAgentPermissions',
  review: 'hailtree.showChanges',
  merge: 'hailtree.mergeAgent',
  undo: 'hailtree.undoLastTurn',
};

/** An agent's conversation. The runner has all of its state, so a reload or a second window only has to ask again. */
export class AgentPanel {
  private readonly composer: Composer;
  private readonly queue: Queue;
  private readonly setupOutput: SetupOutput;
  private agent: Agent | undefined;
  private running: Run | undefined;
  /** The last undo, until it is dismissed or the next turn begins. */
  private undone: Undo | undefined;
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
    this.queue = new Queue(host, page, this.composer);
    this.setupOutput = new SetupOutput(host, page, name);
    page.onMessage((message) => this.handle(message));
    page.owned.add(runner.onDidConnect(() => this.problem !== undefined && void this.show()));
    page.owned.add(
      runner.onDidDisconnect(() => this.fail('The runner has stopped. It starts again with your next message.')),
    );
    page.owned.add(runner.on('machine/lost', ({ machine, problem }) => machine === page.machine && this.fail(problem)));
    page.owned.add(runner.on('machine/reached', ({ machine }) => machine === page.machine && void this.show()));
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

  showUndone(undo: Undo): void {
    this.undone = undo;
    this.update(this.agent);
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
      case 'load-sent-file':
        return this.page.post(await describeSentFile(this.host, name, message.id));
      case 'save-sent-file':
        return saveSentFile(this.host, name, message.id);
      case 'action':
        return this.act(message.action);
      case 'undo-from':
        return vscode.commands.executeCommand('hailtree.undoLastTurn', { agent: { name }, from: message.from });
      case 'stop': {
        // Stopping also withdraws the queue. What was typed here goes back into the message box.
        const ended = await runner.call('agent/stop', { name });
        return ended.filter(wasTakenBack).forEach((run) => this.takeBack(run));
      }
      default:
        return undefined;
    }
  }

  private act(action: Action): unknown {
    const { host, name, undone } = this;
    switch (action) {
      case 'retry-setup':
      case 'change-setup':
      case 'skip-setup':
        return actOnSetup(host, name, action);
      case 'show-copies':
        return undone?.copies && showCopies(undone.copies);
      case 'dismiss-undone':
        this.undone = undefined;
        return this.update(this.agent);
      default: {
        const command = COMMANDS[action];
        if (command) return vscode.commands.executeCommand(command, { agent: { name } });
        return this.page.machine
          ? vscode.commands.executeCommand('hailtree.reconnectMachines').then(this.show)
          : this.show();
      }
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
    this.queue.set(work?.queue ?? [], this.running !== undefined);
    if (work?.agent.setup) this.host.background('Reading the output of a set-up', this.setupOutput.load());
    this.update(work?.agent);
  }

  private track(run: Run): void {
    // A message that joins a turn does not begin it.
    if (run.status === 'running' && !run.joined) [this.running, this.undone] = [run, undefined];
    else if (run.runId === this.running?.runId) this.running = undefined;
    this.queue.track(run, this.running !== undefined);
    this.update(this.agent);
  }

  private fail(problem: string): void {
    this.problem = problem;
    this.feed?.dispose();
    this.update(this.agent);
  }

  private update(agent: Agent | undefined): void {
    this.agent = agent;
    const { name, problem, undone } = this;
    this.page.setHeader(agentHeader({ name, agent, since: this.running?.startedAt ?? null, problem, undone }));
  }
}
