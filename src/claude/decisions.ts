// What a tool result's record in a transcript says of a person's part in it.
import { asObject, asString, type JsonObject } from '../base/json';
import type { EventOf } from '../conversation/events';

/** What the model is told of a No in a terminal. Older versions record nothing else. */
const REJECTION = /^The user doesn't want to (?:proceed with this tool use|take this action right now)\./;
const FEEDBACK = /the user said:\n([^]*)$/;

/** The reason why a call was denied, which may be empty. Undefined if it was not. */
export function denialIn(record: JsonObject, output: string): string | undefined {
  const isRejection = REJECTION.test(output);
  // Esc during a call has the same words, and some of its work may be done.
  if (record.toolCallEnded === 'stopped_during_run') return undefined;
  if (isRejection) return asString(record.userFeedback) ?? FEEDBACK.exec(output)?.[1] ?? '';
  const isDenied =
    record.toolDenialKind === 'permission-rule' || asObject(record.permissionDecision)?.decision === 'reject';
  return isDenied ? output : undefined;
}

export function answersIn(details: JsonObject): EventOf<'tool-result'>['answers'] {
  const given = Array.isArray(details.questions) ? asObject(details.answers) : undefined;
  return given && Object.entries(given).map(([question, answer]) => ({ question, answer: asString(answer) ?? '' }));
}
