/** The MCP server that lives in the runner, and that an agent's CLI reaches over its own stream. */
export const OWN_SERVER = 'hailtree';
export const OWN_TOOLS = ['schedule', 'list_schedules', 'cancel_schedule', 'send_file'] as const;
export type OwnTool = (typeof OWN_TOOLS)[number];

/** As the model and the permission rules name it. */
export function fullName<T extends OwnTool>(tool: T): `mcp__hailtree__${T}` {
  return `mcp__${OWN_SERVER}__${tool}`;
}
