import { HailtreeError } from '../../base/errors';
import { abbreviateHome } from '../../base/paths';
import { timeAgo } from '../../client/agent-labels';
import { deliveryText } from '../../client/reply-labels';
import { noLiveSession, withId } from '../../sessions/session-id';
import { findTerminalSession } from '../../sessions/terminal-session';
import { indent } from '../agents/ask-lines';
import { readMessage } from '../agents/message';
import { clientOptions, withRunner } from '../connection';
import { chosenMachine, hint } from '../machine';
import { whereverItIs } from '../machines/all';
import { type OutputOptions, print, printJson, warn } from '../output';

export interface ReplyOptions extends OutputOptions {
  asAgent?: string;
  trust?: boolean;
  queue?: boolean;
  now?: boolean;
}

export async function reply(id: string, typed: string | undefined, options: ReplyOptions): Promise<void> {
  const { asAgent, trust, json } = options;
  if (trust && asAgent === undefined) throw new HailtreeError('usage', '--trust goes with --as-agent NAME.');
  // Nobody should type a long message only to learn that the id was wrong.
  const sessionId = await whereverItIs(id, findSession);
  const { prompt: text } = await readMessage(typed, []);

  await withRunner(async (runner) => {
    if (asAgent === undefined) {
      const when = options.queue ? 'queue' : options.now ? 'now' : undefined;
      const delivery = await runner.call('terminal/reply', { sessionId, text, when });
      const { via = 'typed', id = null } = delivery;
      if (json) return printJson({ sessionId, agent: null, runId: null, via, id });
      return print(
        id ? `${deliveryText(delivery)} \`hailtree withdraw ${id}\` takes it back.` : deliveryText(delivery),
      );
    }
    const { run } = await runner.call('terminal/continue', { sessionId, name: asAgent, trust, prompt: text });
    const { agent: name, runId } = run;
    if (json) return printJson({ sessionId, agent: name, runId, via: null, id: null });
    print(
      hint(
        `The session has ended, and the agent ${name} has your reply. \`hailtree agent runs ${name}\` shows how it goes.`,
      ),
    );
  });
}

async function findSession(id: string): Promise<string> {
  if (!chosenMachine()) return (await findTerminalSession(id, clientOptions())).sessionId;
  const [session] = withId(await withRunner((runner) => runner.call('session/list')), id);
  if (session?.sessionId) return session.sessionId;
  throw noLiveSession(id);
}

export async function replies({ json }: OutputOptions): Promise<void> {
  const queued = await withRunner((runner) => runner.call('reply/list'));
  if (json) return printJson(queued);
  const blocks = queued.map(({ id, sessionId, cwd, createdAt, problem, text }) => {
    const place = cwd ? ` in ${abbreviateHome(cwd, process.env)}` : '';
    const state = problem ? `Not delivered. ${problem}` : 'It waits for the end of the turn.';
    return `${id}  to ${sessionId.slice(0, 8)}${place}, ${timeAgo(createdAt)}. ${state}\n${indent(text, '> ')}`;
  });
  print(
    blocks.length > 0 ? `${blocks.join('\n\n')}\n\n\`hailtree withdraw ID\` takes one back.` : 'No reply is queued.',
  );
}

/** Only the text goes to stdout, so that it can be piped into another reply. */
export async function withdraw(typed: string, { json }: OutputOptions): Promise<void> {
  const withdrawn = await whereverItIs(typed.trim(), (id) =>
    withRunner((runner) => runner.call('reply/withdraw', { id: id.toLowerCase() })),
  );
  if (json) return printJson(withdrawn);
  warn('Withdrawn:');
  print(withdrawn.text);
}
