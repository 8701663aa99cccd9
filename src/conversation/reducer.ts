import type { Ask, Settlement } from './asks';
import type { ConversationEvent, NoticeKind, RunSummary } from './events';

export type ToolState = 'running' | 'background' | 'done' | 'failed' | 'stopped';

export interface ToolEntry {
  type: 'tool';
  id: string;
  name: string;
  input: Record<string, unknown>;
  state: ToolState;
  output: string;
  /** What a subagent did. */
  children: readonly Entry[];
}

export type Entry =
  | { type: 'prompt'; id: string; text: string; attachments: string[]; at?: string }
  | { type: 'text' | 'thinking'; id: string; text: string; streaming: boolean }
  | ToolEntry
  | { type: 'notice'; id: string; kind: NoticeKind; text: string }
  | { type: 'ask'; id: string; ask: Ask; settlement: Settlement | null }
  | { type: 'run-end'; id: string; run: RunSummary };

/** What is shown. An entry that an event did not touch keeps its identity, so a view can skip it. */
export interface Conversation {
  entries: readonly Entry[];
  context: { model?: string; tokens?: number; window?: number };
}

export const EMPTY_CONVERSATION: Conversation = { entries: [], context: {} };

/** Applies a batch of events. The entries are copied once for the batch, however long it is. */
export function reduce(conversation: Conversation, events: readonly ConversationEvent[]): Conversation {
  const entries = [...conversation.entries];
  let { context } = conversation;
  for (const event of events) {
    if (event.type === 'context') {
      const { model = context.model, tokens = context.tokens, window = context.window } = event;
      context = { model, tokens, window };
    } else {
      apply(entries, event);
    }
  }
  return { entries, context };
}

type EntryEvent = Exclude<ConversationEvent, { type: 'context' }>;

/** A streamed block is completed within this many entries; looking further would make long conversations quadratic. */
const RECENT_ENTRIES = 200;

function apply(entries: Entry[], event: EntryEvent): void {
  if ('parent' in event && event.parent !== undefined) {
    const { parent, ...own } = event;
    update(entries, 'tool', parent, (tool) => {
      const children = [...tool.children];
      apply(children, own);
      return { ...tool, children };
    });
    return;
  }
  switch (event.type) {
    case 'prompt':
      return put(entries, { ...event, attachments: event.attachments ?? [] });
    case 'text':
    case 'thinking':
      return put(entries, { type: event.type, id: event.id, text: event.text, streaming: false });
    case 'delta': {
      const before = entries[recentIndex(entries, event.block, event.id)];
      const text = (before?.type === event.block ? before.text : '') + event.text;
      return put(entries, { type: event.block, id: event.id, text, streaming: true });
    }
    case 'tool-call':
      return put(entries, { ...event, type: 'tool', state: 'running', output: '', children: [] });
    case 'tool-result': {
      const state = event.isError ? 'failed' : event.background ? 'background' : 'done';
      return update(entries, 'tool', event.id, (tool) => ({ ...tool, state, output: event.output }));
    }
    case 'notice':
      return put(entries, event);
    case 'ask':
      return put(entries, { type: 'ask', id: event.ask.id, ask: event.ask, settlement: null });
    case 'ask-settled':
      return update(entries, 'ask', event.id, (ask) => ({ ...ask, settlement: event.settlement }));
    case 'run-end':
      closeOpenEntries(entries);
      return put(entries, { type: 'run-end', id: event.run.runId, run: event.run });
    default:
      // A newer runner may send events that this version does not know.
      event satisfies never;
  }
}

function put(entries: Entry[], entry: Entry): void {
  const index = recentIndex(entries, entry.type, entry.id);
  entries[index === -1 ? entries.length : index] = entry;
}

function recentIndex(entries: Entry[], type: Entry['type'], id: string): number {
  for (let index = entries.length - 1; index >= Math.max(0, entries.length - RECENT_ENTRIES); index--) {
    if (entries[index]?.id === id && entries[index]?.type === type) return index;
  }
  return -1;
}

function update<T extends 'tool' | 'ask'>(
  entries: Entry[],
  type: T,
  id: string,
  change: (entry: Extract<Entry, { type: T }>) => Entry,
): void {
  const index = entries.findLastIndex((entry) => entry.type === type && entry.id === id);
  if (index !== -1) entries[index] = change(entries[index] as Extract<Entry, { type: T }>);
}

/** A run that was stopped leaves text and tool calls that will never be completed. */
function closeOpenEntries(entries: Entry[]): void {
  for (let index = entries.length - 1; index >= 0; index--) {
    const entry = entries[index];
    if (!entry || entry.type === 'run-end') return;
    if ('streaming' in entry && entry.streaming) entries[index] = { ...entry, streaming: false };
    if (entry.type === 'tool' && entry.state === 'running') entries[index] = { ...entry, state: 'stopped' };
  }
}
