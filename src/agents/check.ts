import fs from 'node:fs';
import path from 'node:path';
import { makePrivateFolder } from '../base/files';
import type { Environment } from '../base/paths';
import type { AgentContext } from './context';
import { CliProcess } from './process/cli-process';
import { startCli } from './process/start';
import type { AgentRecord } from './records';

const TIMEOUT_MS = 45_000;

/** What would keep the agent's next run from starting. Only the CLI itself knows which settings it accepts. */
export async function checkAgent(agent: AgentRecord, env: Environment, context: AgentContext): Promise<string | null> {
  const { paths, clock, claude } = context;
  makePrivateFolder(paths.run);
  // The agent's own generated files may be in use.
  const home = fs.mkdtempSync(path.join(paths.run, 'check-'));
  let cli: CliProcess | undefined;
  const cancel = clock.after(TIMEOUT_MS, () => void cli?.stop({ idle: false }));
  try {
    const plan = await claude.plan(agent, { runId: '', options: {} }, env, { ...paths, home });
    await startCli(plan, (args) => {
      // As a bare process it reads the same settings, and runs none of their hooks.
      const harmless = [...args.filter((arg) => !arg.startsWith('--mcp-config')), '--bare', '--no-session-persistence'];
      return (cli = new CliProcess(plan, harmless, context, () => undefined));
    });
    return null;
  } catch (error) {
    return context.explain('Checking an agent', error).message;
  } finally {
    cancel();
    await cli?.stop({ idle: true });
    fs.rmSync(home, { recursive: true, force: true });
  }
}
