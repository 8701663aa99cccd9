import { readPageBefore } from '../../claude/transcript-events';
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

export async function history(name: string, { limit, json }: LimitOptions): Promise<void> {
  const agent = await withRunner((runner) => runner.call('agent/get', { name }));
  const items = agent.transcript ? await readItems(agent.transcript, limit || Infinity) : [];
  if (json) return printJson(items);
  if (items.length === 0) return print(`${agent.name} has no conversation yet.`);
  for (const [index, item] of items.entries()) {
    if (index > 0 && (item.role !== 'tool' || items[index - 1]?.role !== 'tool')) print('');
    print(itemText(item));
  }
}

/** Reads backwards, so that the end of a long conversation costs no more than a short one. */
async function readItems(transcript: string, prompts: number): Promise<Item[]> {
  const items: Item[] = [];
  for (let end = Infinity; end > 0 && prompts > 0;) {
    const page = await readPageBefore(transcript, end);
    for (const item of page.events.flatMap(toItem).reverse()) {
      items.push(item);
      if (item.role === 'user' && --prompts === 0) break;
    }
    end = page.start;
  }
  return items.reverse();
}

function toItem(event: ConversationEvent): Item | [] {
  switch (event.type) {
    case 'prompt':
      return { role: 'user', text: event.text, attachments: event.attachments ?? [], at: event.at ?? null };
    case 'text':
      return { role: 'assistant', text: event.text };
    case 'tool-call':
      return { role: 'tool', text: toolLabel(event.name, event.detail), tool: event.name, input: event.input };
    case 'notice':
      return { role: 'notice', text: event.text };
    default:
      return [];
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
