import { asObject, asString, type JsonObject } from '../base/json';
import { asBlocks, classifyUserRecord, contentBlocks, modelOf, textsOf, type UserRecord } from '../claude/records';

/** What a person or the assistant wrote in a record, which is what a search looks at. Empty for anything else. */
export function passageOf(record: JsonObject): string {
  switch (record.type) {
    case 'assistant':
      // Without a model it is the CLI's own text, such as an API error.
      return asObject(record.message)?.model && !modelOf(record) ? '' : answerText(record);
    case 'user':
      return typedText(classifyUserRecord(record));
    case 'attachment': {
      // A message that was typed during a turn reaches the model this way, and has no `user` record.
      const { type, prompt } = asObject(record.attachment) ?? {};
      return type === 'queued_command' ? typedText(classifyUserRecord({ message: { content: asBlocks(prompt) } })) : '';
    }
    default:
      return '';
  }
}

function answerText(record: JsonObject): string {
  const blocks = contentBlocks(record);
  // Nearly every record is a single block, and most are tool calls.
  if (blocks.length === 1) return (blocks[0]?.type === 'text' && asString(blocks[0].text)) || '';
  return textsOf(blocks).join('\n');
}

function typedText(user: UserRecord): string {
  return user.kind === 'prompt' || user.kind === 'command' || user.kind === 'shell-input' ? user.text : '';
}
