// The little of MCP that Hailtree's own tools need. The CLI wraps each message in a control request.
import { asObject, asString, type JsonObject } from '../base/json';
import { VERSION } from '../base/version';
import { OWN_SERVER, OWN_TOOLS, type OwnTool } from './own-tool-names';

const TOOLS: Record<OwnTool, { description: string; fields: Record<string, string>; required: string[] }> = {
  schedule: {
    description:
      'Have a prompt sent to you later, once or repeatedly, in this same conversation. It is stored, so it outlasts this process and a restart. The user is asked first. Give exactly one of at, every and cron. Times are local.',
    fields: {
      prompt: 'What you are to do then. Make it complete in itself, and say when to cancel one that repeats.',
      at: 'Once: "in 10m", "14:30", "tomorrow 09:00" or "2030-01-31 08:00".',
      every: 'An interval of a minute or more: "30m", "2h".',
      cron: 'Five fields: "0 9 * * 1-5".',
    },
    required: ['prompt'],
  },
  list_schedules: { description: 'List your schedules, with their ids and next times.', fields: {}, required: [] },
  cancel_schedule: {
    description: 'Remove one of your schedules.',
    fields: { id: 'From list_schedules.' },
    required: ['id'],
  },
  send_file: {
    description:
      'Hand the user a file from your working folder, such as a screenshot or a report. They may be on a phone, where a path is of no use. Images are shown.',
    fields: { path: 'Absolute, or from your working folder.' },
    required: ['path'],
  },
};

const NO_WAKE_UP = 'Your process ends soon after your turn, and nothing that you leave in it wakes you.';

export interface OwnToolCall {
  tool: OwnTool;
  input: JsonObject;
  callId: string;
}

export function toolCallIn({ method, params }: JsonObject): OwnToolCall | undefined {
  const { name, arguments: input, _meta: meta } = asObject(params) ?? {};
  const tool = method === 'tools/call' && OWN_TOOLS.find((each) => each === name);
  if (!tool) return undefined;
  return { tool, input: asObject(input) ?? {}, callId: asString(asObject(meta)?.['claudecode/toolUseId']) ?? '' };
}

export function toolResult({ id }: JsonObject, text: string, isError: boolean): JsonObject {
  return { mcp_response: { jsonrpc: '2.0', id, result: { content: [{ type: 'text', text }], isError } } };
}

/** For any message but a call. An agent that never asks cannot make a schedule. */
export function serverAnswer({ id, method, params }: JsonObject, mayAsk: boolean): JsonObject {
  const answer = (fields: JsonObject): JsonObject => ({ mcp_response: { jsonrpc: '2.0', id, ...fields } });
  if (method === 'initialize') {
    const instructions = mayAsk
      ? `${NO_WAKE_UP} Promise to do something later only once the tool "schedule" has accepted it.`
      : `${NO_WAKE_UP} Never promise to do something later: tell the user that they can schedule a message for you.`;
    const serverInfo = { name: OWN_SERVER, version: VERSION };
    const { protocolVersion } = asObject(params) ?? {};
    return answer({ result: { protocolVersion, capabilities: { tools: {} }, serverInfo, instructions } });
  }
  if (method === 'tools/list')
    return answer({ result: { tools: OWN_TOOLS.filter((name) => mayAsk || name !== 'schedule').map(definitionOf) } });
  // The CLI waits for an answer to a notification too.
  return answer(
    id === undefined || method === 'ping' ? { result: {} } : { error: { code: -32601, message: 'Method not found' } },
  );
}

function definitionOf(name: OwnTool): JsonObject {
  const { description, fields, required } = TOOLS[name];
  const properties = Object.entries(fields).map(
    ([field, description]) => [field, { type: 'string', description }] as const,
  );
  const inputSchema = { type: 'object', properties: Object.fromEntries(properties), required };
  // Otherwise the model would have to search for it first.
  return { name, description, inputSchema, _meta: { 'anthropic/alwaysLoad': true } };
}
