import { type Ask, isAskKind } from '../conversation/asks';
import { editOf } from '../conversation/edits';
import type { ConversationEvent } from '../conversation/events';
import { formDetail } from './elicitation';
import { readToolOutput, toolDetail } from './tools';

/**
 * An ask or event from a runner of any version, as this version would have made it. Version 0.1.0 sends no detail, and a
 * later one may send kinds that this one cannot draw. An ask of such a kind is shown whole, as a permission request.
 */
export function withDetail(ask: Ask): Ask;
export function withDetail(event: ConversationEvent): ConversationEvent;
export function withDetail(item: Ask | ConversationEvent): Ask | ConversationEvent {
  if (!('type' in item)) {
    const form = item.kind === 'form' ? formDetail(item.input) : undefined;
    if (form) return { ...item, detail: form };
    const kind = isAskKind(item.kind) && item.kind !== 'form' ? item.kind : 'permission';
    const ask = { ...item, kind, detail: toolDetail(item.tool, item.input) };
    // An older runner does not look at the file, which must not pass for a new one.
    return editOf(ask)?.replacesFile && !ask.replaced ? { ...ask, replaced: { unseen: 'unknown' } } : ask;
  }
  switch (item.type) {
    case 'ask':
      return { ...item, ask: withDetail(item.ask) };
    case 'tool-call':
      return { ...item, detail: toolDetail(item.name, item.input) };
    case 'tool-result':
      return { ...item, ...readToolOutput(item.output) };
    default:
      return item;
  }
}
