// Forms of a real MCP server, form-server.js.
import path from 'node:path';
import { tool } from './mock-api';

export const FORM_TOOL = 'mcp__forms__ask';
export const FORM_SERVERS = {
  mcpServers: { forms: { command: process.execPath, args: [path.join(__dirname, 'form-server.js')] } },
};

/** A field of every type. */
export const ORDER = {
  type: 'object',
  properties: {
    email: { type: 'string', format: 'email', title: 'Your email', description: 'For the receipt' },
    count: { type: 'integer', minimum: 1, maximum: 10, default: 2 },
    size: {
      type: 'string',
      title: 'Size',
      oneOf: [
        { const: 's', title: 'Small' },
        { const: 'l', title: 'Large' },
      ],
    },
    extras: { type: 'array', title: 'Extras', items: { type: 'string', enum: ['ham', 'egg', 'leek'] }, maxItems: 2 },
    express: { type: 'boolean', title: 'Express', default: false },
    note: { type: 'string', maxLength: 20 },
  },
  required: ['email', 'size'],
};

/** The directive that makes the server ask for a form with this schema. */
export const elicit = (requestedSchema: object, more = {}) =>
  tool(FORM_TOOL, { message: 'Your order, please', requestedSchema, ...more });

export const elicitVisit = (url: string) =>
  tool(FORM_TOOL, { mode: 'url', message: 'Sign in first', url, elicitationId: 'visit' });

/** The same as Claude Code's request to its host. */
export const formRequest = (requested_schema: object, more = {}) => ({
  ...{ subtype: 'elicitation', mcp_server_name: 'forms', message: 'Your order, please', mode: 'form' },
  ...{ requested_schema, ...more },
});

/** The answer that the server last got, which it gives the model as its result. */
export function lastFormAnswer(api) {
  const blocks = api.requests.flatMap(({ body }) => (body.messages ?? []).flatMap(({ content }) => content));
  const texts = blocks.flatMap(({ type, content }) => (type === 'tool_result' ? content : [])).map(({ text }) => text);
  return JSON.parse(texts.findLast((text) => text?.startsWith('{"action"')) ?? 'null');
}
