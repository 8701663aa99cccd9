import type { Source } from '../../api/conversations';
import type { RunnerApi } from '../../api/methods';
import { eventsBackward } from '../../client/paging';
import { readerOf } from '../../client/stand-in';
import { foldAgentName } from '../../conversation/agent-name';
import type { ConversationEvent } from '../../conversation/events';
import { toolLabel } from '../../conversation/tools';
import { withRunner } from '../connection';
import { print, printJson } from '../output';
import { indent } from './ask-lines';
import type { LimitOptions } from './list';

type Item =
  | { role: 'user'; text: string; attachments: string[]; at: string | null }
  | { role: 'tool'; text: string; tool: string; input: Record<string, unknown> }
  | { role: 'assistant' | 'notice'; text: string };

export async function history(name: string, options: LimitOptions): Promise<void> {
  await withRunner((runner) => printConversation(readerOf(runner), { agent: name }, foldAgentName(name), options));
}

/** `owner` is what to call it if it is empty, as one with no source is. */
export async function printConversation(
  runner: RunnerApi,
  of: Source | null,
  owner: string,
  { limit, json }: LimitOptions,
): Promise<void> {
  const items = of ? await readItems(runner, of, limit || Infinity) : [];
  if (json) return printJson(items);
  if (items.length === 0) return print(`${owner} has no conversation yet.`);
  for (const [index, item] of items.entries()) {
    if (index > 0 && (item.role !== 'tool' || items[index - 1]?.role !== 'tool')) print('');
    print(itemText(item));
  }
}

/** Reads backwards, so that the end of a long conversation costs no more than a short one. */
async function readItems(runner: RunnerApi, of: Source, prompts: number): Promise<Item[]> {
  const items: Item[] = [];
  for await (const event of eventsBackward(runner, of)) {
    const item = toItem(event);
    if (item) items.push(item);
    if (event.type === 'prompt' && --prompts === 0) break;
  }
  return items.reverse();
}

function toItem(event: ConversationEvent): Item | undefined {
  switch (event.type) {
    case 'prompt':
      return { role: 'user', text: event.text, attachments: event.attachments ?? [], at: event.at ?? null };
    case 'text':
      return { role: event.isCommandOutput ? 'notice' : 'assistant', text: event.text };
    case 'tool-call':
      return { role: 'tool', text: toolLabel(event.name, event.detail), tool: event.name, input: event.input };
    case 'notice':
      return { role: 'notice', text: event.text };
    default:
      return undefined;
  }
}

function itemText(item: Item): string {
  switch (item.role) {
    case 'user':
      return indent([item.text, ...item.attachments.map((name) => `[${name}]`)].join('\n').trim(), '> ');
    case 'tool':
      return `→ ${item.text}`;
    case 'notice':
      return `(${item.text})`;
    case 'assistant':
      return item.text;
  }
}
