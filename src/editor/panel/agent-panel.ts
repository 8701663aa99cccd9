import * as vscode from 'vscode';
import type { Agent, Run } from '../../api/agents';
import { coalesce } from '../../base/coalesce';
import { errorMessage } from '../../base/errors';
import { abbreviateHome } from '../../base/paths';
import { statOf } from '../../base/small-files';
import { wasTakenBack } from '../../client/agent-labels';
import type { ConversationEvent } from '../../conversation/events';
import { oneLine } from '../../conversation/safe-text';
import { gitFacts } from '../../sessions/git';
import type { Action, FromPage, Header } from '../../webview/messages';
import type { Host } from '../host';
import { Composer, type Returned } from './composer';
import type { Page } from './page';
import { runEndsFor, runsOfConversation } from './past-runs';
import { SHOW_NOTHING, TranscriptFeed } from './transcript-feed';

/** How many earlier runs get their line of time, tokens and cost. */
const PAST_RUNS = 300;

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
  private feed: TranscriptFeed | undefined;
  private isReady = false;
  /** Where the stream goes: nowhere until the snapshot, into a list while the transcript is read, then to the page. */
  private stream: 'dropped' | ConversationEvent[] | 'shown' = 'dropped';
  /** The calls whose subagents report through the stream. */
  private readonly streamedCalls = new Set<string>();

  constructor(
    private readonly host: Host,
    readonly page: Page,
    readonly name: string,
  ) {
    const { runner } = host;
    this.composer = new Composer(host, page, name, () => this.agent?.cwd);
    page.onMessage((message) => this.handle(message));
    for (const subscription of [
      runner.on('agent/events', ({ agent, events }) => agent === name && this.receive(events)),
      runner.on('agent/changed', (agent) => agent.name === name && this.update(agent)),
      runner.on('agent/reset', (agent) => agent.name === name && void this.show()),
      runner.on('run/changed', (run) => run.agent === name && this.track(run)),
      runner.onDidConnect(() => this.problem !== undefined && void this.show()),
      runner.onDidDisconnect(() => this.fail('The runner has stopped. It starts again with your next message.')),
    ]) {
      page.owned.add(subscription);
    }
    page.owned.defer(() => {
      this.feed?.dispose();
      host.background('Ending a watch', runner.current?.call('agent/unwatch', { name }));
    });
  }

  get sessionId(): string | null {
    return this.agent?.sessionId ?? null;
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
        return message.part === 'earlier' && this.feed?.load(message.part);
      case 'load-subagent':
        return !this.streamedCalls.has(message.id) && this.feed?.followSubagent(message.id, message.subagentId);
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
    this.stream = 'dropped';
    this.feed?.dispose();
    this.feed = undefined;
    this.streamedCalls.clear();
    try {
      await this.showSnapshot();
    } catch (error) {
      this.fail(errorMessage(error));
    }
  });

  private async showSnapshot(): Promise<void> {
    const { runner } = this.host;
    const { name, page } = this;
    const { agent, transcript, events, running, queue } = await runner.call('agent/watch', { name });
    const waiting = (this.stream = [...events]);
    this.problem = undefined;
    this.running = running ?? undefined;
    this.setQueue(queue);
    this.update(agent);

    const runs = await runner.call('run/list', { agent: name, limit: PAST_RUNS });
    if (page.owned.isDisposed) return;
    const streamed = new Set(waiting.flatMap((event) => (event.type === 'run-end' ? event.run.runId : [])));
    const annotate = runEndsFor(runsOfConversation(runs, agent.sessionId).filter((run) => !streamed.has(run.runId)));
    if (transcript && statOf(transcript.path)) {
      this.feed = new TranscriptFeed(page, transcript.path, { end: transcript.end, annotate });
    }
    const earlier = (await this.feed?.open()) ?? { ...SHOW_NOTHING, events: annotate({ events: [], start: 0 }) };
    page.post({ ...earlier, events: [...earlier.events, ...this.admit(waiting)] });
    if (this.stream === waiting) this.stream = 'shown';
  }

  private receive(events: ConversationEvent[]): void {
    if (this.stream === 'shown') this.page.append(this.admit(events));
    else if (this.stream !== 'dropped') this.stream.push(...events);
  }

  /** A subagent's work is shown from the stream or from its transcript, never from both. */
  private admit(events: ConversationEvent[]): ConversationEvent[] {
    return events.filter((event) => {
      const parent = 'parent' in event ? event.parent : undefined;
      if (this.feed?.followsSubagent(parent)) return false;
      if (parent) this.streamedCalls.add(parent);
      if (event.type === 'tool-call') this.streamedCalls.add(event.id);
      return true;
    });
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
    this.stream = 'dropped';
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
      model: agent?.model ?? null,
      preset: agent?.permissions ?? null,
      notice: problem ?? agent?.heldBecause ?? null,
      actions: problem ? ['reconnect'] : ['model', 'permissions'],
    });
  }
}
