import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { askTitle, askWarning } from '../conversation/ask-text';
import type { ConversationEvent } from '../conversation/events';
import { runFigures, settlementLabel } from '../conversation/labels';
import { oneLine } from '../conversation/safe-text';
import { useMessages } from './channel';

const KEPT_LINES = 4;
let nextKey = 0;

/** Tells a screen reader what is new, in whole blocks. If the conversation were live, it would read out every word. */
export function Announcer(): VNode {
  const [lines, setLines] = useState<{ key: number; text: string }[]>([]);
  useMessages((message) => {
    if (message.type !== 'events') return;
    const news = message.events.flatMap((event) => announcement(event) ?? []).map((text) => ({ key: nextKey++, text }));
    if (news.length > 0) setLines((old) => [...old, ...news].slice(-KEPT_LINES));
  });
  // An attribute, so that Find and Select All do not meet the text twice.
  return (
    <div class="announcer unseen" aria-live="polite" aria-relevant="additions">
      {lines.map(({ key, text }) => (
        <p key={key} data-text={text} />
      ))}
    </div>
  );
}

function announcement(event: ConversationEvent): string | undefined {
  switch (event.type) {
    case 'text':
    case 'notice':
      return event.parent === undefined ? oneLine(event.text, 1000) : undefined;
    case 'retract':
      return 'Claude Code has taken its last words back.';
    case 'ask':
      return [`Needs your answer: ${askTitle(event.ask)}`, askWarning(event.ask)].filter(Boolean).join('. ');
    case 'ask-settled':
      return settlementLabel(event.settlement);
    case 'run-end':
      return `Run ${event.run.status}. ${oneLine(event.run.error ?? runFigures(event.run), 500)}`;
    default:
      return undefined;
  }
}
