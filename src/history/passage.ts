import { asString, type JsonObject } from '../base/json';
import { recordEvents } from '../claude/record-events';
import { contentBlocks, isApiError, textsOf } from '../claude/records';

/** What a person or the assistant wrote in a record, which is what a search looks at. Empty for anything else. */
export function passageOf(record: JsonObject): string {
  if (record.type !== 'assistant') {
    const event = recordEvents(record, '')[0];
    return event?.type === 'prompt' ? event.text : '';
  }
  if (isApiError(record)) return '';
  const blocks = contentBlocks(record);
  // This runs for most records, nearly all of which are a single block.
  if (blocks.length === 1) return (blocks[0]?.type === 'text' && asString(blocks[0].text)) || '';
  return textsOf(blocks).join('\n');
}
