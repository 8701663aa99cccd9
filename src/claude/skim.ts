// What a transcript's line gives away before it is parsed. A line in any other layout gives away nothing.

const HEAD_BYTES = 1024;

/** The pattern only walks top-level fields, so nothing inside a message can fool it. */
const PLAIN_FIELDS = String.raw`^\{(?:"\w+":(?:"[^"\\]*(?:\\.[^"\\]*)*"|\w+),)*?`;
const TOOL_RESULT = String.raw`"message":\{"role":"user","content":\[\{(?:"tool_use_id":"[^"]*",)?"type":"tool_result"`;
const BOOKKEEPING = String.raw`"type":"(?:progress|file-history-snapshot|queue-operation|api-request[a-z-]*)"`;
const ATTACHMENT = String.raw`"attachment":\{"type":"(?!queued_command)`;
const BULK = new RegExp(`${PLAIN_FIELDS}(?:(${TOOL_RESULT})|${BOOKKEEPING}|${ATTACHMENT})`);
const ANSWER = String.raw`"message":\{"(?:model|id)":`;
const NO_ACT = new RegExp(`${PLAIN_FIELDS}(?:${TOOL_RESULT}|${ANSWER}|${BOOKKEEPING}|${ATTACHMENT})`);

/** Most bytes are tool output and bookkeeping, which a line's start tells. */
export function bulkKindOf(line: Buffer): 'tool-result' | 'bookkeeping' | undefined {
  const match = BULK.exec(line.toString('latin1', 0, HEAD_BYTES));
  if (!match) return undefined;
  return match[1] ? 'tool-result' : 'bookkeeping';
}

/** False for a line that is surely no prompt, command or rewind. */
export function mayBeUsersAct(line: Buffer): boolean {
  return !NO_ACT.test(line.toString('latin1', 0, HEAD_BYTES));
}

/** False if these bytes hold neither a session's first prompt, `"turnIndex":1}`, nor a note with `"rewound":true`. */
export function mayStartOver(bytes: Buffer): boolean {
  // A few bytes that open with a rare letter are found ten times as fast as the whole.
  return bytes.includes('x":1}') || bytes.includes('wound"');
}

/** Whether a line is one more block of this response, with no text and the same count of output tokens. */
export function repeatsResponse(line: string, { id, output }: { id: string; output: number }): boolean {
  const at = line.indexOf(id);
  const hasId = at > 0 && line.startsWith('"id":"', at - 6) && line[at + id.length] === '"';
  // These are the quickest ways to look: "text" by its rarest letter, and the usage from the end, where it stands.
  return hasId && !line.includes('xt"') && line.lastIndexOf(`output_tokens":${output},`) !== -1;
}
