import type { AgentSnapshot, Run } from '../../api/agents';
import type { RunnerClient } from '../../api/client';
import type { RunnerLink } from '../../api/link';
import { isRunnerGone } from '../../api/runner-gone';
import { HailtreeError } from '../../base/errors';
import type { ConversationEvent } from '../../conversation/events';

/** A runner that dies this often in a row, each time before it could be asked about the run, will do so again. */
const MOST_LOSSES = 5;

export interface RunObserver {
  /** The message is on disk. Called again after each new connection. */
  onAccepted(run: Run, snapshot: AgentSnapshot): void;
  onEvent(event: ConversationEvent): void;
  onConnectionLost(): void;
}

/**
 * Starts a run with `submit` and follows it to its end, across a runner that is lost or hands over. `submit` is
 * repeated when a runner goes before it has answered.
 */
export function followRun(
  link: RunnerLink,
  name: string,
  submit: (runner: RunnerClient) => Promise<Run>,
  observer: RunObserver,
): Promise<Run> {
  return new Promise((resolve, reject) => {
    let run: Run | undefined;
    /** Notifications that came before the runner said which run is this one. */
    let backlog: (() => void)[] | undefined = [];
    let losses = 0;
    let wasStopped = false;
    const inOrder =
      <T>(handle: (payload: T) => void) =>
      (payload: T): void =>
        backlog ? void backlog.push(() => handle(payload)) : handle(payload);

    async function attach(runner: RunnerClient): Promise<void> {
      backlog = [];
      const snapshot = await runner.call('agent/watch', { name });
      run = await (run ? runner.call('run/get', { runId: run.runId }) : submit(runner));
      losses = 0;
      observer.onAccepted(run, snapshot);
      for (const event of eventsOfRun(snapshot.events, run.runId)) observer.onEvent(event);
      for (const replay of backlog) replay();
      backlog = undefined;
      if (hasEnded(run)) resolve(run);
    }

    link.on(
      'agent/events',
      inOrder(({ runId, events }) => {
        if (runId === run?.runId) for (const event of events) observer.onEvent(event);
      }),
    );
    link.on(
      'run/changed',
      inOrder((changed) => {
        if (changed.runId !== run?.runId) return;
        run = changed;
        if (hasEnded(run)) resolve(run);
      }),
    );
    link.on(
      'agent/deleted',
      inOrder((deleted) => {
        if (deleted.name === run?.agent) reject(new HailtreeError('agent-not-found', `${run.agent} was deleted.`));
      }),
    );
    link.on('runner/closing', ({ reason }) => (wasStopped = reason === 'stopped'));
    link.onDidDisconnect(() => (wasStopped ? reject(runnerStopped(run)) : observer.onConnectionLost()));
    link.onDidFail(reject);
    link.onDidConnect((runner) => {
      attach(runner).catch((error: Error) => {
        if (!isRunnerGone(error) || ++losses >= MOST_LOSSES) reject(error);
      });
    });
    link.open();
  });
}

function hasEnded({ status }: Run): boolean {
  return status !== 'queued' && status !== 'running';
}

/** A snapshot may hold several runs. Each begins with a prompt that bears its id. */
function eventsOfRun(events: ConversationEvent[], runId: string): ConversationEvent[] {
  const start = events.findIndex((event) => event.type === 'prompt' && event.id === runId);
  const end = events.findIndex((event) => event.type === 'run-end' && event.run.runId === runId);
  return start === -1 ? [] : events.slice(start, end === -1 ? undefined : end);
}

function runnerStopped(run: Run | undefined): HailtreeError {
  const fate = {
    queued: `The message stays queued and runs when the runner next starts; \`hailtree stop ${run?.agent}\` withdraws it.`,
    running: 'That ended the run. Send the message again to start a new runner.',
    unknown: '`hailtree agent runs` shows whether the message had arrived.',
  }[run?.status === 'queued' || run?.status === 'running' ? run.status : 'unknown'];
  return new HailtreeError('runner-stopped', `The runner was stopped. ${fate}`);
}
