import type { ClientOptions, RunnerClient } from '../../api/client';
import { connectRunner } from '../runner';
import { checkClaudeCode, checkConfigDir, checkHook } from './claude-code';
import { type Check, failed, type Finding } from './finding';
import { checkFormats } from './formats';
import { checkAgents, checkBridge, checkRunner } from './runner';

export interface DoctorOptions extends ClientOptions {
  /** False in Restricted Mode, where the checks that start Claude Code are left out. */
  mayRunCli: boolean;
}

/** Checks all that Hailtree depends on. It calls no model, and one check that fails does not stop the others. */
export async function runDoctor({ mayRunCli, ...client }: DoctorOptions): Promise<Finding[]> {
  const { env, configDirs } = client;
  // The hook comes first: one of its links is a running runner, and the doctor is about to start one.
  const hook = await attempt('hook', () => Promise.all(configDirs.map((folder) => checkHook(env, folder, configDirs))));
  const [claudeCode, config, runner] = await Promise.all([
    mayRunCli ? checkClaudeCode(env) : [RESTRICTED],
    attempt('config', () => Promise.all(configDirs.map((folder) => checkConfigDir(env, folder)))),
    attempt('runner', async () => {
      const connection = await connectRunner(client);
      return throughRunner(connection, { ...client, mayRunCli }).finally(() => connection.dispose());
    }),
  ]);
  const hasFormats = runner.some(({ check }) => check === 'formats');
  const formats = hasFormats ? [] : await attempt('formats', () => checkFormats(configDirs));
  const all = [...claudeCode, ...config, ...hook, ...runner, ...formats];
  // A missing CLI would otherwise be reported once more for every agent.
  return all.filter(({ agent, message }) => !agent || !claudeCode.some((found) => message.endsWith(found.message)));
}

async function throughRunner(runner: RunnerClient, { env, configDirs, mayRunCli }: DoctorOptions): Promise<Finding[]> {
  const groups = await Promise.all([
    attempt('runner', () => checkRunner(runner, env)),
    mayRunCli ? attempt('agents', () => checkAgents(runner)) : [],
    attempt('discord', () => checkBridge(runner)),
    attempt('formats', async () => checkFormats(configDirs, await runner.call('agent/unknown-events'))),
  ]);
  return groups.flat();
}

function attempt(check: Check, work: () => Promise<Finding | Finding[]>): Promise<Finding[]> {
  return work().then(
    (found) => [found].flat(),
    (error: unknown) => [failed(check, error)],
  );
}

const RESTRICTED: Finding = {
  check: 'claude-code',
  status: 'warning',
  code: 'workspace-not-trusted',
  message: 'Claude Code and the agents are not checked in Restricted Mode. Trust this workspace to use them.',
};
