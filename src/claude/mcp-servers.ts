import { asArray, asString, isObject } from '../base/json';
import { oneLine } from '../conversation/safe-text';

export interface McpServer {
  name: string;
  isStarting: boolean;
  /** A sentence that says why its tools are missing, if they are. */
  problem: string | undefined;
}

/** Reads the list in a turn's `init`, or in the answer to `mcp_status`. Only the second has the errors. */
export function serversIn(list: unknown): McpServer[] {
  return asArray(list)
    .filter(isObject)
    .map(({ status, error, ...server }) => {
      const name = oneLine(asString(server.name) ?? '', 60);
      const why = typeof error === 'string' ? ` (${oneLine(error, 300)})` : '';
      const fault = status === 'failed' ? `failed to start${why}` : status === 'needs-auth' && 'needs a sign-in';
      const problem = fault ? `The MCP server "${name}" ${fault}, so its tools are missing.` : undefined;
      return { name, isStarting: status === 'pending', problem };
    });
}
