// What the tools of claude/own-server.ts do.
import path from 'node:path';
import type { Schedule } from '../../api/schedules';
import { errorMessage, HailtreeError } from '../../base/errors';
import { asString, type JsonObject } from '../../base/json';
import { type OwnToolCall, toolCallIn, toolResult } from '../../claude/own-server';
import { askedIn, decisionFor } from '../../claude/permission';
import { MAKES_SCHEDULE } from '../../claude/preset-tools';
import { isPrivateName } from '../../claude/private-name';
import type { Signal } from '../../claude/stream-reader';
import type { Ask } from '../../conversation/asks';
import { LIMITS } from '../../conversation/limits';
import type { AgentContext } from '../context';
import { turnOf } from '../life';
import type { AgentParts } from '../parts';
import type { CliProcess } from '../process/cli-process';
import { publicRun } from '../records';
import type { NewSchedule } from '../schedules/schedules';
import { keepSentFile } from './sent-files';

/** Answers a call. A refusal is the tool's result, for the model to act on. */
export async function answerOwnTool(
  { requestId, message }: Extract<Signal, { type: 'own-server' }>,
  cli: CliProcess,
  parts: AgentParts,
  context: AgentContext,
): Promise<void> {
  const call = toolCallIn(message);
  if (!call) return;
  const result = await useOwnTool(call, cli, parts, context).then(
    (text) => toolResult(message, text, false),
    (error: unknown) => toolResult(message, context.explain(`The tool ${call.tool}`, error).message, true),
  );
  cli.answer(requestId, result);
}

/** Gives what an ask has to say beside the CLI's request. A schedule that could not be made is denied, and asks nobody. */
export function screenRequest(
  { requestId, request }: Extract<Signal, { type: 'permission' }>,
  cli: CliProcess,
  { schedules }: AgentParts,
): Partial<Ask> | undefined {
  const { tool, input } = askedIn(request);
  if (tool !== MAKES_SCHEDULE) return {};
  try {
    const { when, next } = schedules.check(scheduleIn(input), cli.plan.senderEnv);
    const times = when === 'once' ? `once, ${next}` : `${when}, first ${next}, until it is removed`;
    return { rules: [], warning: `This runs ${times}. It spends tokens while you may be away.` };
  } catch (error) {
    cli.answer(requestId, decisionFor(request, { outcome: 'deny', by: null, message: errorMessage(error) }));
    return undefined;
  }
}

async function useOwnTool(
  { tool, input, callId }: OwnToolCall,
  cli: CliProcess,
  parts: AgentParts,
  context: AgentContext,
): Promise<string> {
  const { schedules } = parts;
  switch (tool) {
    case 'schedule':
      return `Scheduled: ${summaryOf(await schedules.add(scheduleIn(input), cli.plan.senderEnv))}`;
    case 'list_schedules':
      return schedules.list().map(withPrompt).join('\n\n') || 'You have no schedule.';
    case 'cancel_schedule': {
      const { id, when, prompt } = await schedules.remove(asString(input.id)?.trim() ?? '');
      return `Removed the schedule ${id}, ${when}. Its prompt was:\n${prompt}`;
    }
    case 'send_file':
      return sendFile(asString(input.path) ?? '', callId, cli, parts, context);
  }
}

/** The model's words are only words: no command or `@` mention in them takes effect. */
function scheduleIn(input: JsonObject): NewSchedule {
  const [cron, every, at] = [input.cron, input.every, input.at].map((value) => asString(value)?.trim() || undefined);
  return { prompt: asString(input.prompt) ?? '', cron, every, at, options: { verbatim: true } };
}

function summaryOf({ id, when, next }: Schedule): string {
  return `id ${id}, ${when}. Next: ${next}.`;
}

function withPrompt(schedule: Schedule): string {
  return `${summaryOf(schedule)} Its prompt:\n${schedule.prompt}`;
}

async function sendFile(
  typed: string,
  callId: string,
  cli: CliProcess,
  { agent, life }: AgentParts,
  context: AgentContext,
): Promise<string> {
  const file = await keepSentFile(typed, callId, agent, cli.stream, context);
  const run = turnOf(life.state)?.opener;
  if (!run)
    throw new HailtreeError('no-turn', 'A file can be sent only during a turn. Name it in your report instead.');
  run.sent = [...run.sent, file];
  context.store.recordRun(run);
  context.emit('run/changed', publicRun(run));
  if (file.bytes > LIMITS.attachmentBytes)
    return `${file.path} is too large to be passed on, so the user is only told where it is.`;
  const staysHere =
    file.bytes > LIMITS.discordFileBytes
      ? 'is too large'
      : isPrivateName(path.basename(file.path)) && 'may hold secrets';
  return `Sent ${file.path}.${staysHere ? ` On Discord the user is only told where it is, since it ${staysHere}.` : ''}`;
}
