import type { Ask, Settlement } from './asks';
import type { ConversationEvent, NoticeKind, RunSummary } from './events';
import type { ToolUse } from './tools';

export type ToolState = 'running' | 'background' | 'done' | 'failed' | 'stopped';

export interface ToolEntry extends ToolUse {
  type: 'tool';
  id: string;
  name: string;
  state: ToolState;
  output: string;
  /** What a subagent did. */
  children: readonly Entry[];
  /** Names the subagent's own transcript. */
  subagentId?: string;
  /** Names the to-do that the call added. */
  todoId?: string;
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
  /** Events for tool calls and asks that lie before the first entry. They wait for `prepend`. */
  unplaced: readonly EntryEvent[];
}

export const EMPTY_CONVERSATION: Conversation = { entries: [], context: {}, unplaced: [] };

/** Applies a batch of events. The entries are copied once for the batch, however long it is. */
export function reduce(conversation: Conversation, events: readonly ConversationEvent[]): Conversation {
  const entries = [...conversation.entries];
  let { context, unplaced } = conversation;
  for (const event of events) {
    if (event.type === 'context') {
      const { model = context.model, tokens = context.tokens, window = context.window } = event;
      context = { model, tokens, window };
    } else if (!apply(entries, event)) {
      unplaced = [...unplaced.slice(1 - MAX_UNPLACED), event];
    }
  }
  return { entries, context, unplaced };
}

/** Puts an earlier part in front. The result is the same as if the events had come first. */
export function prepend(conversation: Conversation, events: readonly ConversationEvent[]): Conversation {
  const earlier = reduce(EMPTY_CONVERSATION, [...events, ...conversation.unplaced]);
  // A page has the settled asks of its calls, and a subagent may have brought one of them long after its call.
  const asks = new Set(conversation.entries.flatMap(({ type, id }) => (type === 'ask' ? id : [])));
  const entries = earlier.entries.filter(({ type, id }) => type !== 'ask' || !asks.has(id));
  if (conversation.entries.some(endsTurn)) closeOpenEntries(entries);
  const { model, tokens, window } = conversation.context;
  const { context, unplaced } = reduce(earlier, [{ type: 'context', model, tokens, window }]);
  return { entries: [...entries, ...conversation.entries], context, unplaced };
}

type EntryEvent = Exclude<ConversationEvent, { type: 'context' }>;

/** A streamed block is completed within this many entries; looking further would make long conversations quadratic. */
const RECENT_ENTRIES = 200;
const MAX_UNPLACED = 500;

/** Returns false if the event belongs to a tool call or an ask that is not there. */
function apply(entries: Entry[], event: EntryEvent): boolean {
  if ('parent' in event && event.parent !== undefined) {
    const { parent, ...own } = event;
    return updateTool(entries, parent, (tool) => {
      const children = [...tool.children];
      apply(children, own);
      return { ...tool, children };
    });
  }
  if (event.type === 'tool-result') {
    const { output, subagentId, todoId, replaced } = event;
    const state = event.isError ? 'failed' : event.background ? 'background' : 'done';
    return updateTool(entries, event.id, (tool) => ({
      ...tool,
      state,
      output,
      todoId,
      ...(replaced && { replaced }),
      subagentId: subagentId ?? tool.subagentId,
    }));
  }
  if (event.type === 'retract') {
    for (const id of event.ids) remove(entries, id);
    return true;
  }
  const entry = entryFor(entries, event);
  if (entry && endsTurn(entry) && recentIndex(entries, entry.type, entry.id) === -1) closeOpenEntries(entries);
  if (entry) put(entries, entry);
  return entry !== undefined || event.type !== 'ask-settled';
}

function entryFor(
  entries: Entry[],
  event: Exclude<EntryEvent, { type: 'tool-result' | 'retract' }>,
): Entry | undefined {
  switch (event.type) {
    case 'prompt':
      return { ...event, attachments: event.attachments ?? [] };
    case 'text':
    case 'thinking':
      return { type: event.type, id: event.id, text: event.text, streaming: false };
    case 'delta': {
      const before = entries[recentIndex(entries, event.block, event.id)];
      const text = (before?.type === event.block ? before.text : '') + event.text;
      return { type: event.block, id: event.id, text, streaming: true };
    }
    case 'tool-call': {
      const before = entries[recentIndex(entries, 'tool', event.id)];
      const progress = before?.type === 'tool' ? before : ({ state: 'running', output: '', children: [] } as const);
      return { ...progress, type: 'tool', id: event.id, name: event.name, input: event.input, detail: event.detail };
    }
    case 'notice':
      return event;
    case 'ask':
      return { type: 'ask', id: event.ask.id, ask: event.ask, settlement: null };
    case 'ask-settled': {
      const ask = entries.findLast((entry) => entry.type === 'ask' && entry.id === event.id);
      return ask?.type === 'ask' ? { ...ask, settlement: event.settlement } : undefined;
    }
    case 'run-end':
      return { type: 'run-end', id: event.run.runId, run: event.run };
    default:
      // A newer runner may send events that this version does not know.
      event satisfies never;
      return undefined;
  }
}

function put(entries: Entry[], entry: Entry): void {
  // An ask can stay open for hours, while subagents go on.
  const index = recentIndex(entries, entry.type, entry.id, entry.type === 'ask' ? Infinity : RECENT_ENTRIES);
  entries[index === -1 ? entries.length : index] = entry;
}

function remove(entries: Entry[], id: string): void {
  const index = entries.findLastIndex((entry) => entry.id === id);
  if (index !== -1) entries.splice(index, 1);
}

function recentIndex(entries: Entry[], type: Entry['type'], id: string, reach = RECENT_ENTRIES): number {
  for (let index = entries.length - 1; index >= Math.max(0, entries.length - reach); index--) {
    if (entries[index]?.id === id && entries[index]?.type === type) return index;
  }
  return -1;
}

/** Changes a tool call, which may be a subagent's. */
function updateTool(entries: Entry[], id: string, change: (tool: ToolEntry) => ToolEntry): boolean {
  for (let index = entries.length - 1; index >= 0; index--) {
    const tool = entries[index];
    if (tool?.type !== 'tool') continue;
    if (tool.id === id) {
      entries[index] = change(tool);
      return true;
    }
    if (tool.children.length === 0) continue;
    const children = [...tool.children];
    if (updateTool(children, id, change)) {
      entries[index] = { ...tool, children };
      return true;
    }
  }
  return false;
}

function endsTurn(entry: Entry): boolean {
  return entry.type === 'run-end' || entry.type === 'prompt' || (entry.type === 'notice' && entry.kind === 'interrupt');
}

/** A turn that was stopped leaves text and tool calls that will never be completed. */
function closeOpenEntries(entries: Entry[]): void {
  for (let index = entries.length - 1; index >= 0; index--) {
    const entry = entries[index];
    if (!entry || endsTurn(entry)) return;
    if ('streaming' in entry && entry.streaming) entries[index] = { ...entry, streaming: false };
    if (entry.type === 'tool' && entry.state === 'running') entries[index] = { ...entry, state: 'stopped' };
  }
}
