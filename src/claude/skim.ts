// What a transcript's line gives away before it is parsed. A line in any other layout gives away nothing.

import type { ApiResponse } from './record-facts';

const HEAD_BYTES = 1024;

const PLAIN_FIELD = String.raw`"\w+":(?:"[^"\\]*(?:\\.[^"\\]*)*"|\w+),`;
/** The pattern only walks top-level fields, so nothing inside a message can fool it. */
const PLAIN_FIELDS = String.raw`^\{(?:${PLAIN_FIELD})*?`;
const TOOL_RESULT = String.raw`"message":\{"role":"user","content":\[\{(?:"tool_use_id":"[^"]*",)?"type":"tool_result"`;
const BOOKKEEPING = String.raw`"type":"(?:progress|file-history-snapshot|queue-operation|api-request[a-z-]*)"`;
const ATTACHMENT = String.raw`"attachment":\{"type":"(?!queued_command)`;
const BULK = new RegExp(`${PLAIN_FIELDS}(?:(${TOOL_RESULT})|${BOOKKEEPING}|${ATTACHMENT})`);
const ANSWER = String.raw`"message":\{"(?:model|id)":`;
const BULK_OR_ANSWER = new RegExp(`${PLAIN_FIELDS}(?:(${TOOL_RESULT})|(${ANSWER})|${BOOKKEEPING}|${ATTACHMENT})`);

/** Most bytes are tool output and bookkeeping, which a line's start tells. */
export function bulkKindOf(line: Buffer): 'tool-result' | 'bookkeeping' | undefined {
  const match = BULK.exec(line.toString('latin1', 0, HEAD_BYTES));
  if (!match) return undefined;
  return match[1] ? 'tool-result' : 'bookkeeping';
}

/** False for a line that is surely no prompt, command or rewind. */
export function mayBeUsersAct(line: Buffer): boolean {
  return !BULK_OR_ANSWER.test(line.toString('latin1', 0, HEAD_BYTES));
}

/** False if these bytes hold neither a session's first prompt, `"turnIndex":1}`, nor a note with `"rewound":true`. */
export function mayStartOver(bytes: Buffer): boolean {
  // A few bytes that open with a rare letter are found ten times as fast as the whole.
  return bytes.includes('x":1}') || bytes.includes('wound"');
}

export interface SkimmedAnswer {
  id: string;
  isSubagent: boolean;
  timestamp: string;
  response: ApiResponse;
}

/** Most lines are blocks of answers, in this layout. Reading their figures off takes a fraction of the time of parsing them. */
const ANSWER_FIGURES = new RegExp(
  [
    String.raw`^\{"parentUuid":[^,]+,"isSidechain":(\w+),(?:${PLAIN_FIELD})*?"message":\{`,
    // Versions differ in which of the two comes first. What the CLI has made up has the model `<synthetic>`.
    String.raw`(?:"model":"([^"<]+)",)?"id":"([^"]+)","type":"message","role":"assistant",(?:"model":"([^"<]+)",)?`,
    // The search runs back from the line's end, so nothing in the content can pass for what follows it.
    String.raw`"content":\[.*\],(?:${PLAIN_FIELD})*?"stop_reason":([^,]+),(?:${PLAIN_FIELD})*?"usage":\{`,
    String.raw`"input_tokens":(\d+),"cache_creation_input_tokens":(\d+),"cache_read_input_tokens":(\d+),`,
    String.raw`(?:"cache_creation":\{[^}]*\},)?"output_tokens":(\d+)(.*?)`,
    String.raw`,"type":"assistant","uuid":"([^"]+)","timestamp":"([^"]+)"`,
  ].join(''),
);

/** What the overview of history needs of a line, if that can be told without parsing it. */
export function skim({
  bytes,
  length,
}: {
  bytes: Buffer;
  length: number;
}): ReturnType<typeof bulkKindOf> | SkimmedAnswer {
  const head = bytes.toString('latin1', 0, HEAD_BYTES);
  const kind = BULK_OR_ANSWER.exec(head);
  if (!kind) return undefined;
  if (!kind[2]) return kind[1] ? 'tool-result' : 'bookkeeping';
  const figures = bytes.length === length && ANSWER_FIGURES.exec(length > HEAD_BYTES ? bytes.toString('latin1') : head);
  if (!figures) return undefined;
  const [
    ,
    sidechain,
    modelFirst,
    id = '',
    model = modelFirst,
    stop,
    input,
    created,
    read,
    output,
    rest,
    uuid = '',
    timestamp = '',
  ] = figures;
  if (!model || rest?.includes('advisor_message')) return undefined;
  const tokens = {
    input: Number(input),
    output: Number(output),
    cacheCreation: Number(created),
    cacheRead: Number(read),
  };
  const response = { id, model, tokens, isProvisional: stop === 'null' };
  return { id: uuid, isSubagent: sidechain === 'true', timestamp, response };
}
