import { HailtreeError } from '../../base/errors';
import { messagesBackward, type SentMessage } from '../../claude/sent-messages';

/** The end of a conversation, from one message on. */
export interface Stretch {
  first: SentMessage;
  lastId: string;
  /** The first message that began a turn. Only such a one has a checkpoint of the files. */
  checkpointId: string | undefined;
  messages: number;
  /** Of the first message, and of those that joined its turn. */
  prompt: string;
  attachments: string[];
  edits: string[];
  endedAt: string;
}

/** The last turn, or all from the turn that has a message with one of these ids. */
export async function findStretch(name: string, transcript: string | undefined, ids?: string[]): Promise<Stretch> {
  const messages: SentMessage[] = [];
  let isReached = false;
  for await (const message of transcript ? messagesBackward(transcript) : []) {
    messages.unshift(message);
    isReached ||= ids ? ids.includes(message.id) : message.role !== 'command';
    if (isReached && message.role !== 'joins-turn') return stretchOf(message, messages.slice(1));
  }
  throw new HailtreeError(
    'nothing-to-undo',
    ids ? `That message is not in the conversation that ${name} has now.` : `${name} has no turn of its own to undo.`,
  );
}

function stretchOf(first: SentMessage, later: SentMessage[]): Stretch {
  const all = [first, ...later];
  if (all.some(({ isCompacted }) => isCompacted)) {
    throw new HailtreeError(
      'undo-compacted',
      'The conversation has been compacted since that message, and Claude Code cannot go back past that. Tell the agent what to take back instead.',
    );
  }
  const last = later.at(-1) ?? first;
  const nextTurn = later.findIndex(({ role }) => role !== 'joins-turn');
  const turn = nextTurn === -1 ? all : all.slice(0, nextTurn + 1);
  return {
    first,
    lastId: last.id,
    checkpointId: all.find(({ role }) => role === 'opens-turn')?.id,
    messages: all.length,
    prompt: turn.map(({ text }) => text).join('\n\n'),
    attachments: turn.flatMap(({ attachments }) => attachments),
    edits: all.flatMap(({ edits }) => edits),
    endedAt: last.endedAt,
  };
}
