// A transcript does not say how a run ended or what it cost, and lacks a message that never reached the CLI. The
// database knows both, and they are put among a page's events by time.
import { publicRun } from '../../agents/records';
import type { AgentStore } from '../../agents/store';
import type { Agent, AgentSnapshot, Run } from '../../api/agents';
import type { Cursor, Page } from '../../api/conversations';
import type { ConversationEvent } from '../../conversation/events';
import { promptOf, runEnd, scheduleNotice } from '../../conversation/run-events';
import { cursorAt, placeOf } from '../../history/cursor';

/** More runs than the records of a page can belong to. */
const RUNS_A_PAGE = 150;
/** Past this, the messages that never started go on in the page before. */
const PROMPT_LENGTH_A_PAGE = 4_000_000;

/** Where the pages before a snapshot end. Null if there is nothing before it. */
export function cursorBefore({ agent, transcript, events }: AgentSnapshot, store: AgentStore): Cursor | null {
  const streamed = new Set(events.flatMap((event) => (event.type === 'run-end' ? event.run.runId : [])));
  const lastRun = runsOfConversation(agent, store, streamed.size + 1).findLast(({ runId }) => !streamed.has(runId));
  if (!transcript && !lastRun) return null;
  return cursorAt(agent.transcript, { offset: transcript?.end ?? 0, lastRun: lastRun?.runId });
}

/** Adds its runs to the page that was read before the cursor `before`. */
export function withRuns(page: Page, before: Cursor, agent: Agent, store: AgentStore): Page {
  const { lastRun } = placeOf(agent.transcript, before);
  if (!lastRun) return page;
  const offset = page.earlier ? placeOf(agent.transcript, page.earlier).offset : 0;
  const left = runsOfConversation(agent, store, RUNS_A_PAGE + 1, lastRun);
  // One is kept back, which tells where the page before this one takes over.
  const keptBack = left.length > RUNS_A_PAGE ? left.shift() : undefined;
  const placed: ConversationEvent[] = [];
  let promptLength = 0;
  let current: Run | undefined;
  const placeLast = (previous: string): void => {
    const run = (current = left.pop() as Run);
    placed.push(runEnd(run));
    if (run.status === 'completed' || previous >= (run.startedAt ?? '')) return;
    const whole = store.run(run.runId) ?? run;
    promptLength += whole.prompt.length;
    placed.push(...scheduleNotice(run), ...promptOf(whole));
  };

  for (const event of page.events.toReversed()) {
    const at = 'at' in event ? event.at : undefined;
    while (at && isBeforeEndOf(left.at(-1), event, at)) placeLast(at);
    if (event.type === 'prompt' && event.id === current?.runId) placed.push(...scheduleNotice(current));
    if (!isToldByEndOf(current, event)) placed.push(asTyped(event, store));
  }
  while (offset === 0 && left.length > 0 && promptLength < PROMPT_LENGTH_A_PAGE) placeLast('');
  const next = (left.at(-1) ?? keptBack)?.runId;
  const earlier = offset > 0 || next ? cursorAt(agent.transcript, { offset, lastRun: next }) : null;
  return { ...page, events: placed.reverse(), earlier };
}

/** The latest runs since the conversation began. Those that failed before it had a session belong to it too. */
function runsOfConversation({ name, sessionId }: Agent, store: AgentStore, limit: number, last?: string): Run[] {
  const runs = store.endedRunStarts(name, limit, last).map(publicRun);
  return runs.slice(runs.findLastIndex((run) => run.sessionId !== null && run.sessionId !== sessionId) + 1);
}

/** The CLI records a command by its main name, so that `/cost` would come back as `/usage`. */
function asTyped(event: ConversationEvent, store: AgentStore): ConversationEvent {
  if (event.type !== 'prompt' || !event.text.startsWith('/')) return event;
  return { ...event, text: store.run(event.id)?.prompt ?? event.text };
}

/** A run's end says why it failed or that it was stopped, so the stream leaves out what the CLI says of that. */
function isToldByEndOf(run: Run | undefined, event: ConversationEvent): boolean {
  const isEnding = event.type === 'notice' && (event.kind === 'error' || event.kind === 'interrupt');
  return isEnding && !!run?.startedAt && (event.at ?? '') >= run.startedAt;
}

function isBeforeEndOf(run: Run | undefined, event: ConversationEvent, at: string): boolean {
  if (!run?.endedAt) return false;
  // The next prompt can follow within the same millisecond. A run's own prompt bears its id.
  return event.type === 'prompt' && event.id !== run.runId ? at < run.endedAt : at <= run.endedAt;
}
