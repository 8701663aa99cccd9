import * as z from 'zod/mini';
import type { AgentOptions, Message, NewAgent } from '../../api/agents';
import { HailtreeError } from '../../base/errors';
import { LIMITS } from '../../conversation/limits';
import { oneLine } from '../../conversation/safe-text';
import { checked, type Peer } from '../service';

const text = z.optional(z.string());
const flag = z.optional(z.boolean());
const rules = z.optional(z.array(z.string()));

export const NAMED = z.object({ name: z.string() });
export const FORK = z.extend(NAMED, { newName: z.string() });
export const COMPACT = z.extend(NAMED, { key: text });
export const DELETE = z.extend(NAMED, { keepMemory: flag, dryRun: flag, confirmed: text });
export const FOLDER = z.object({ folder: z.string() });
export const RUN = z.object({ runId: z.string() });
export const RUNS = z.object({ agent: z.string(), limit: z.optional(z.int().check(z.nonnegative())) });

const OPTIONS = z.object({
  permissions: z.optional(z.enum(['ask', 'edit', 'read-only', 'personal'])),
  model: z.optional(z.nullable(z.string())),
  dailyBudgetUsd: z.optional(z.nullable(z.number())),
  bare: flag,
});
const NEW_AGENT = z.extend(NAMED, {
  instructions: text,
  folder: text,
  worktree: flag,
  trust: flag,
  fromSession: text,
  fork: flag,
});
const MESSAGE = z.object({
  agent: z.string(),
  prompt: z.string(),
  attachments: z.optional(
    z.array(z.union([z.object({ path: z.string(), name: text }), z.object({ name: z.string(), base64: z.string() })])),
  ),
  key: text,
  allowedTools: rules,
  disallowedTools: rules,
  maxBudgetUsd: z.optional(z.number()),
});

export function newAgentIn(params: unknown, peer: Peer): NewAgent {
  const request = checked(NEW_AGENT, params);
  if (request.trust) refuseFromDiscord(peer, 'Agreeing to a folder');
  if (Buffer.byteLength(request.instructions ?? '') >= LIMITS.promptBytes) {
    const limit = `${LIMITS.promptBytes / 1024 / 1024} MB`;
    throw new HailtreeError('too-large', `The instructions are over the limit of ${limit}. Shorten them.`);
  }
  return { ...request, ...optionsIn(params, peer) };
}

/** A folder to agree to. */
export function folderIn(params: unknown, peer: Peer): string {
  refuseFromDiscord(peer, 'Agreeing to a folder');
  return checked(FOLDER, params).folder;
}

export function optionsIn(params: unknown, peer: Peer): Partial<AgentOptions> {
  const options = checked(OPTIONS, params);
  if (options.permissions === 'personal') refuseFromDiscord(peer, 'Choosing the preset "personal"');
  if (typeof options.model === 'string') options.model = options.model.trim() || null;
  // It becomes an argument, and on Windows that may pass through cmd.exe.
  if (options.model && !/^\w[\w.:@/[\]-]{0,299}$/.test(options.model)) {
    const message = `"${oneLine(options.model, 60)}" is not a model's name. Give an alias such as sonnet, or a full name.`;
    throw new HailtreeError('usage', message);
  }
  checkBudget(options.dailyBudgetUsd);
  return options;
}

export function messageIn(params: unknown, peer: Peer): Message {
  const message = checked(MESSAGE, params);
  if (message.allowedTools?.length) refuseFromDiscord(peer, 'Allowing tools');
  checkBudget(message.maxBudgetUsd);
  const { allowedTools, disallowedTools } = message;
  return {
    ...message,
    allowedTools: allowedTools?.flatMap(splitRules),
    disallowedTools: disallowedTools?.flatMap(splitRules),
  };
}

/** The CLI's own flags take lists such as `Read,Bash(git log *) Edit`, so people type those here too. */
function splitRules(list: string): string[] {
  const found = [''];
  let depth = 0;
  for (const piece of list.match(/\\.|./gs) ?? []) {
    depth += piece === '(' ? 1 : piece === ')' ? -1 : 0;
    if (depth === 0 && /^[\s,]$/.test(piece)) found.push('');
    else found[found.length - 1] += piece;
  }
  const bad = found.find((rule) => rule && (depth !== 0 || !/^(mcp__[\w*-]+|[A-Z]\w*)(\(.+\))?$/s.test(rule)));
  if (!bad) return found.filter(Boolean);
  const message = `"${oneLine(depth === 0 ? bad : list)}" is not a permission rule. A rule is a tool, as in Read, or a tool with a pattern, as in Bash(npm test *).`;
  throw new HailtreeError('usage', message);
}

function checkBudget(usd: number | null | undefined): void {
  if (typeof usd === 'number' && !(usd >= 1e-6 && usd <= 1e9)) {
    throw new HailtreeError(
      'usage',
      `A budget is an amount of US dollars above zero, such as 2.50, and ${usd} is not.`,
    );
  }
}

function refuseFromDiscord({ surface }: Peer, action: string): void {
  if (surface === 'discord')
    throw new HailtreeError('not-from-discord', `${action} is done in the editor or the shell.`);
}
