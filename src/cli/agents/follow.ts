import type { Run } from '../../api/agents';
import type { Snapshot } from '../../api/conversations';
import type { RunnerLink } from '../../api/link';
import type { RunnerApi } from '../../api/methods';
import { isOutOfReach, isRunnerGone } from '../../api/runner-errors';
import { HailtreeError } from '../../base/errors';
import { eventsByRun, Follower } from '../../client/follower';
import { readerOf } from '../../client/stand-in';
import type { ConversationEvent } from '../../conversation/events';

/** A runner that dies this often in a row, each time before it could be asked about the run, will do so again. */
const MOST_LOSSES = 5;

export interface RunObserver {
  /** The message is on disk. Called again after each new connection. */
  onAccepted(run: Run, snapshot: Snapshot): Promise<void>;
  /** The run's own events, or from the moment that it joins another's turn, that turn's. */
  onEvent(event: ConversationEvent): void;
  /** `problem` says why, if it is the link to another machine. */
  onConnectionLost(problem?: string): void;
}

/**
 * Starts a run with `submit` and follows it to its end, across a runner that is lost or hands over. `submit` is
 * repeated when a runner goes before it has answered.
 */
export function followRun(
  link: RunnerLink,
  name: string,
  submit: (runner: RunnerApi) => Promise<Run>,
  observer: RunObserver,
): Promise<Run> {
  return new Promise((resolve, reject) => {
    let runner: RunnerApi;
    let run: Run | undefined;
    let losses = 0;
    let wasStopped = false;
    let hasSubmitted = false;

    const follower = new Follower(
      { of: { agent: name } },
      {
        async onSnapshot(snapshot) {
          hasSubmitted = true;
          run = await (run ? runner.call('run/get', { runId: run.runId }) : submit(runner));
          losses = 0;
          await observer.onAccepted(run, snapshot);
          for (const event of eventsByRun(snapshot).get(run.runId) ?? []) observer.onEvent(event);
        },
        onEvents(events, runId) {
          if (run && runId === (run.joined ?? run.runId)) for (const event of events) observer.onEvent(event);
        },
        onRun(changed) {
          if (changed.runId === run?.runId) run = changed;
          if (changed === run && run.endedAt) resolve(run);
        },
        onDeleted: () => reject(new HailtreeError('agent-not-found', `${run?.agent} was deleted.`)),
      },
    );

    link.on('runner/closing', ({ reason }) => (wasStopped = reason === 'stopped'));
    link.onDidDisconnect(() => (wasStopped ? reject(runnerStopped(run)) : observer.onConnectionLost()));
    link.onDidFail(reject);
    const start = (): void => {
      follower.start(runner).then(
        () => run?.endedAt && resolve(run),
        (error: Error) => {
          // A message that is or may be there is waited for, however long its machine is away.
          const isPassing = isRunnerGone(error) || (isOutOfReach(error) && hasSubmitted);
          if (!isPassing || ++losses >= MOST_LOSSES) reject(error);
        },
      );
    };
    link.on('machine/lost', ({ problem, removed }) => {
      if (removed) reject(new HailtreeError('machine-not-found', `${problem} What runs there goes on.`));
      else if (hasSubmitted) observer.onConnectionLost(problem);
    });
    link.on('machine/reached', () => hasSubmitted && start());
    link.onDidConnect((client) => {
      runner = readerOf(client);
      start();
    });
    link.open();
  });
}

function runnerStopped(run: Run | undefined): HailtreeError {
  const fate = {
    queued: `The message stays queued and runs when the runner next starts; \`hailtree stop ${run?.agent}\` withdraws it.`,
    running: 'That ended the run. Send the message again to start a new runner.',
    unknown: '`hailtree agent runs` shows whether the message had arrived.',
  }[run?.status === 'queued' || run?.status === 'running' ? run.status : 'unknown'];
  return new HailtreeError('runner-stopped', `The runner was stopped. ${fate}`);
}
