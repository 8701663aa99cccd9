import { randomUUID } from 'node:crypto';
import type { Message, Run } from '../../api/agents';
import type { Snapshot } from '../../api/conversations';
import type { RunnerLink } from '../../api/link';
import type { RunnerApi } from '../../api/methods';
import { sendOnce } from '../../api/send-once';
import { errorMessage, HailtreeError } from '../../base/errors';
import { limitWarning } from '../../client/limit-labels';
import { askTitle } from '../../conversation/ask-text';
import type { Ask } from '../../conversation/asks';
import { lastingLink } from '../connection';
import { hint } from '../machine';
import { jsonLine, type OutputOptions, print, printJson, warn } from '../output';
import { SetupOutput } from '../work/setup-output';
import { AskPrompts } from './ask-prompts';
import { followRun } from './follow';
import { readMessage } from './message';
import { findKeyboard } from './questions';
import { RunPrinter } from './run-printer';

interface Format extends OutputOptions {
  streamJson?: boolean;
}

export interface RunOptions extends Format {
  attach?: string[];
  detach?: boolean;
  now?: boolean;
  plan?: boolean;
  allowedTools?: string[];
  disallowedTools?: string[];
  maxBudgetUsd?: number;
}

export async function run(name: string, prompt: string | undefined, options: RunOptions): Promise<void> {
  const { attach = [], detach, json, streamJson, ...forThisRun } = options;
  await withLink(async (link) => {
    // Nobody should type a long message only to learn that the name was wrong.
    if (prompt === undefined && process.stdin.isTTY) await link.call('agent/get', { name });
    // The key makes it safe to send the message again when a runner is lost before it has answered.
    const message: Message = { agent: name, key: randomUUID(), ...(await readMessage(prompt, attach)), ...forThisRun };
    if (!detach) return attend(link, name, (runner) => runner.call('run/send', message), { json, streamJson });

    const sent = await sendOnce(link, 'run/send', message);
    if (json) printJson(sent);
    else print(hint(`Sent. \`hailtree agent runs ${sent.agent}\` shows how it goes.`));
  });
}

export async function compact(name: string, { json }: OutputOptions): Promise<void> {
  const key = randomUUID();
  await withLink((link) => attend(link, name, (runner) => runner.call('agent/compact', { name, key }), { json }));
}

export async function withLink(work: (link: RunnerLink) => Promise<void>): Promise<void> {
  const link = lastingLink();
  try {
    await work(link);
  } finally {
    link.dispose();
  }
}

/** Shows a run from start to end, and fails unless it completes. */
export async function attend(
  link: RunnerLink,
  name: string,
  submit: (runner: RunnerApi) => Promise<Run>,
  { json, streamJson }: Format = {},
): Promise<void> {
  const printer = json || streamJson ? undefined : new RunPrinter();
  const stream = (value: unknown): void => void (streamJson && process.stdout.write(jsonLine(value)));
  const tell = (text: string): void => {
    printer?.endLine();
    warn(text);
  };
  const asks = new AskPrompts(link, findKeyboard(), tell);
  const waiting = new WaitingNotes(link, tell);
  let latest: Run | undefined;
  let wantsStop = false;

  const stopIfWanted = (): void => {
    if (!wantsStop || !latest) return;
    // After a lost connection this is tried again with the next one.
    link.current?.call('run/stop', { runId: latest.runId }).catch((error: unknown) => tell(errorMessage(error)));
  };
  const interrupt = (): void => {
    if (wantsStop) process.exit(1);
    wantsStop = true;
    asks.clear();
    tell('Stopping. Press Ctrl+C again to leave without waiting.');
    stopIfWanted();
  };
  process.on('SIGINT', interrupt);
  link.on('run/changed', (changed) => changed.runId === latest?.runId && (latest = changed));
  // If the reader leaves first, so does this command, and nobody knows by then that the run will complete.
  process.exitCode = 1;

  const ended = await followRun(link, name, submit, {
    async onAccepted(accepted, snapshot) {
      latest = accepted;
      stopIfWanted();
      await waiting.start(accepted, snapshot);
    },
    onEvent(event) {
      stream(event);
      if (event.type === 'ask') asks.open(event.ask);
      else if (event.type === 'ask-settled') asks.settle(event.id, event.settlement);
      else printer?.show(event);
    },
    onConnectionLost(problem) {
      asks.clear();
      tell(problem ? `${problem} Waiting for it.` : 'The runner has gone. Waiting for the next one.');
    },
  })
    .catch((error: unknown) => {
      if (latest) stream(latest);
      throw error;
    })
    .finally(() => {
      waiting.end();
      process.off('SIGINT', interrupt);
      asks.clear();
      printer?.endLine();
    });

  if (ended.status === 'completed') process.exitCode = 0;
  if (printer) printer.end(ended);
  else if (json) printJson(ended);
  else stream(ended);
  if (printer && process.stderr.isTTY && link.current?.announces('limits/take-warnings')) {
    for (const limit of await link.current.call('limits/take-warnings').catch(() => [])) warn(limitWarning(limit));
  }
  if (ended.status !== 'completed') {
    throw new HailtreeError(ended.errorCode ?? ended.status, ended.error ?? `The run was ${ended.status}.`);
  }
}

/** Says why a queued message does not start yet, so that waiting never looks like a hang. */
class WaitingNotes {
  private queued: Run | undefined;
  private heldBecause: string | null = null;
  private setup: SetupOutput | undefined;

  constructor(
    private readonly link: RunnerLink,
    private readonly tell: (text: string) => void,
  ) {
    link.on('run/changed', ({ runId, status }) => {
      if (runId === this.queued?.runId && status !== 'queued') this.end();
    });
    link.on('agent/changed', ({ name, heldBecause }) => name === this.queued?.agent && this.held(heldBecause));
    link.on('ask/opened', (ask) => ask.agent === this.queued?.agent && this.heldUpBy(ask));
  }

  async start(run: Run, { work, events }: Snapshot): Promise<void> {
    this.end();
    this.queued = run.status === 'queued' ? run : undefined;
    if (!this.queued || !work) return;
    const { agent, running, queue } = work;
    const line = [...(running ? [running] : []), ...queue];
    const place = line.findIndex(({ runId }) => runId === run.runId);
    const ahead = place === -1 ? line.length : place;
    if (run.now && running) this.tell('The message joins the running turn at its next step.');
    else if (ahead > 0) this.tell(`Queued behind ${ahead === 1 ? 'another message' : `${ahead} other messages`}.`);
    this.held(agent.heldBecause);
    const settled = new Set(events.flatMap((event) => (event.type === 'ask-settled' ? event.id : [])));
    for (const event of events) if (event.type === 'ask' && !settled.has(event.ask.id)) this.heldUpBy(event.ask);
    if (!agent.setup) return;
    this.setup = new SetupOutput(this.link, agent.name, process.stderr);
    await this.setup.catchUp();
  }

  end(): void {
    this.queued = undefined;
    this.setup?.dispose();
  }

  private held(because: string | null): void {
    if (because === this.heldBecause) return;
    this.setup?.endLine();
    if (because) this.tell(`The message waits. ${because}`);
    this.heldBecause = because;
  }

  private heldUpBy(ask: Ask): void {
    if (ask.runId === this.queued?.runId) return;
    this.tell(hint(`An earlier message waits for an answer (${askTitle(ask)}). \`hailtree asks\` shows it.`));
  }
}
