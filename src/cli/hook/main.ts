// The PermissionRequest hook. It runs beside the terminal's own dialog, and prints only what a person has decided.
// In every other case it leaves with no output and exit code 0, and Claude Code behaves as without it.
import { text } from 'node:stream/consumers';
import { connect } from '../../api/client';
import { parseObject } from '../../base/json';
import { hailtreePaths } from '../../base/paths';
import { claudeConfigDir } from '../../claude/config-dir';
import { hookOrigin, hookOutput, isPermissionHook } from '../../claude/hook-request';
import { readRegistry, readRegistryEntry, type RegistryEntry } from '../../claude/registry';
import { isRunning } from '../../sessions/is-running';

const CONNECT_TIMEOUT_MS = 3000;
const CHECK_MS = 4000;

const { env } = process;
const leave = (): never => process.exit(0);

process.on('uncaughtException', leave);
relay().then(leave, leave);

async function relay(): Promise<void> {
  // Read before anything else, or Claude Code's write fails.
  const request = parseObject(await text(process.stdin));
  if (!request || !isPermissionHook(request)) return;
  const { sessionId, fromSubagent } = hookOrigin(request);
  // An agent has asks of its own, and a subagent's dialog appears only once the hook has ended.
  if (!sessionId || env.HAILTREE_AGENT || fromSubagent) return;
  const configDir = claudeConfigDir(env);
  const entry = await findEntry(configDir, sessionId);
  // A headless run would stand still while the hook waits.
  if (entry?.entrypoint !== 'cli' || !entry.status) return;

  const timeout = setTimeout(leave, CONNECT_TIMEOUT_MS);
  // The session's environment is none of the runner's business.
  const home = { HAILTREE_HOME: hailtreePaths(env).home };
  const runner = await connect({ surface: 'hook', env: home, configDirs: [configDir] });
  if (!runner) return;
  clearTimeout(timeout);

  const { pid } = entry;
  leaveOnceNotWaiting(configDir, pid);
  const decision = await runner.call('terminal/ask', { request, pid, configDir, startedAt: performance.timeOrigin });
  if (!decision) return;
  await new Promise((resolve) => process.stdout.write(hookOutput(decision), resolve));
}

/** Two processes can hold one session. Newer CLIs say which of them this is; with older ones there must be no doubt. */
async function findEntry(configDir: string, sessionId: string): Promise<RegistryEntry | undefined> {
  const entries = env.CLAUDE_PID
    ? [await readRegistryEntry(configDir, Number(env.CLAUDE_PID))]
    : await readRegistry(configDir);
  const holders = entries.filter((entry) => entry?.sessionId === sessionId && isRunning(entry.pid));
  return holders.length === 1 ? holders[0] : undefined;
}

/** The runner ends the hook much sooner. This is for a runner that has frozen since it took the request. */
function leaveOnceNotWaiting(configDir: string, pid: number): void {
  setInterval(() => {
    void readRegistryEntry(configDir, pid).then((entry) => (entry?.status === 'waiting' && isRunning(pid)) || leave());
  }, CHECK_MS);
}
