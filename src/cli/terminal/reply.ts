import type { RunnerApi } from '../../api/methods';
import { errorCode, errorMessage, HailtreeError } from '../../base/errors';
import { findTerminalSession } from '../../sessions/terminal-session';
import { readMessage } from '../agents/message';
import { clientOptions, withRunner } from '../connection';
import { type OutputOptions, print, printJson } from '../output';

export interface ReplyOptions extends OutputOptions {
  asAgent?: string;
  trust?: boolean;
}

export async function reply(id: string, typed: string | undefined, options: ReplyOptions): Promise<void> {
  const { asAgent, trust, json } = options;
  if (trust && asAgent === undefined) throw new HailtreeError('usage', '--trust goes with --as-agent NAME.');
  // Nobody should type a long message only to learn that the id was wrong.
  const { sessionId } = await findTerminalSession(id, clientOptions());
  const { prompt: text } = await readMessage(typed, []);

  await withRunner(async (runner) => {
    if (asAgent === undefined) {
      await typeReply(runner, sessionId, text);
      return json ? printJson({ sessionId, agent: null, runId: null }) : print('The session has your reply.');
    }
    const { run } = await runner.call('terminal/continue', { sessionId, name: asAgent, trust, prompt: text });
    const { agent: name, runId } = run;
    if (json) return printJson({ sessionId, agent: name, runId });
    print(
      `The session has ended, and the agent ${name} has your reply. \`hailtree agent runs ${name}\` shows how it goes.`,
    );
  });
}

async function typeReply(runner: RunnerApi, sessionId: string, text: string): Promise<void> {
  try {
    await runner.call('terminal/reply', { sessionId, text });
  } catch (error) {
    if (errorCode(error) !== 'terminal-unreachable') throw error;
    const offer = 'Reply in its own terminal, or add --as-agent NAME to end it there and carry on as an agent.';
    throw new HailtreeError('terminal-unreachable', `${errorMessage(error)}\n${offer}`);
  }
}
