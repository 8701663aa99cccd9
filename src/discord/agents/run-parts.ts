import type { Run, SentFile } from '../../api/agents';
import { formatDuration, runFigures } from '../../conversation/labels';
import type { Entry, ToolEntry, ToolState } from '../../conversation/reducer';
import { scheduleNotice } from '../../conversation/run-events';
import { toolSubject } from '../../conversation/tools';
import { markdownPosts, type Post, preview, row } from '../post';
import { hasPausedSchedule, resumeScheduleButton } from '../schedules/posts';
import { discordMarkdown, inlineCode, literal } from '../text/markdown';
import { MESSAGE_LIMIT, splitMessage } from '../text/split';
import { timestamp } from '../text/time';
import { CATCH_UP_KEY, REPLY_KEY, TASK_KEY } from './incoming';
import { inHistoryOf } from './link';

export const TOOLS_PART = 'tools';
export const TOOL_MARKS: Record<ToolState, string> = {
  running: '⏳',
  background: '🔄',
  done: '✅',
  failed: '❌',
  stopped: '⏹️',
};

const SHOWN_TOOLS = 12;
const PROMPT_LENGTH = 700;
const PLACES: Record<string, string> = { editor: 'the editor', cli: 'the shell' };
/** By the start of their keys: the runs from Discord whose prompt is no message in the channel. */
const HEADINGS = { [REPLY_KEY]: 'Your reply', [TASK_KEY]: 'The task', [CATCH_UP_KEY]: 'Sent for you' };

const GOING_ON: Post = { content: '-# ▶️ Going on after the usage limit.', isSilent: true };

/** A run's messages in order, each under a name that it keeps while the run goes on. A file is read only when it is posted. */
export type Parts = Map<string, Post | SentFile>;

/** A run's prompt, unless the channel has that already. */
export function promptParts(run: Run): Parts {
  // Nobody has typed this one's prompt.
  if (run.continues) return new Map(run.startedAt ? [['prompt', GOING_ON]] : []);
  if (run.schedule) return new Map([['prompt', { ...promptPost(run, scheduleHeading(run)), isSilent: true }]]);
  const place = PLACES[run.origin];
  if (place) return new Map([['prompt', promptPost(run, `From ${place}`)]]);
  const [, heading] = Object.entries(HEADINGS).find(([start]) => run.key?.startsWith(start)) ?? [];
  return new Map(heading ? [['prompt', { ...promptPost(run, heading), isSilent: true }]] : []);
}

/** How a run's own turn looks in its channel at this moment. `ownerId` is pinged if it pauses its schedule. */
export function turnParts(run: Run, entries: readonly Entry[], ownerId: string): Parts {
  const parts: Parts = new Map();
  const tools = entries.filter((entry) => entry.type === 'tool');
  const last = entries.findLast(({ type }) => type === 'text' || type === 'tool');
  const addFiles = (): void => run.sent?.forEach((file) => parts.set(`file ${file.id}`, file));
  // The prompt's heading says that.
  const repeated = new Set(scheduleNotice(run).map((event) => 'id' in event && event.id));
  const reply = { name: 'reply.md', whereElse: inHistoryOf(run.agent) };
  for (const entry of entries) {
    // The answer comes last, with the figures under it.
    if (entry === last && entry.type === 'text') addFiles();
    if (entry === tools[0]) {
      parts.set(TOOLS_PART, toolsPost(tools));
    } else if (entry.type === 'text') {
      const posts = entry.streaming && !run.endedAt ? newestText(entry.text) : markdownPosts(entry.text, reply);
      posts.forEach((post, index) => parts.set(textPart(entry.id, index), post));
    } else if (
      entry.type === 'notice' &&
      entry.kind !== 'error' &&
      entry.kind !== 'interrupt' &&
      !repeated.has(entry.id)
    ) {
      parts.set(entry.kind === 'retry' ? 'retry' : noticePart(entry.id), { content: `-# ${literal(entry.text, 500)}` });
    }
  }
  if (last?.type !== 'text') addFiles();
  if (run.endedAt) addEnding(parts, run, ownerId);
  return parts;
}

function textPart(entryId: string, index: number): string {
  return `text ${index} ${entryId}`;
}

export function noticePart(entryId: string): string {
  return `notice ${entryId}`;
}

/** The id of the block of text that a part shows, if it shows one. */
export function textEntryOf(part: string): string | undefined {
  return /^text \d+ (.*)$/.exec(part)?.[1];
}

/** A block that is still being written takes one message, however long it grows. */
function newestText(markdown: string): Post[] {
  const pieces = splitMessage(discordMarkdown(markdown), MESSAGE_LIMIT - 2);
  return pieces.slice(-1).map((piece) => ({ content: pieces.length > 1 ? `…\n${piece}` : piece }));
}

function scheduleHeading({ schedule, startedAt }: Run): string {
  const heading = `⏰ From the schedule \`${schedule?.id}\``;
  if (!schedule?.isLate || !startedAt) return heading;
  const delay = formatDuration(Date.parse(startedAt) - Date.parse(schedule.dueAt));
  return `${heading}, ${delay} late: it was due ${timestamp(schedule.dueAt)}`;
}

function promptPost({ prompt, attachments }: Run, heading: string): Post {
  const { text, isWhole } = preview(prompt, PROMPT_LENGTH);
  const files =
    attachments.length === 0 ? '' : `, with ${attachments.length === 1 ? 'a file' : `${attachments.length} files`}`;
  return {
    content: `-# ${heading}${files}${text && `\n>>> ${text}`}`,
    file: isWhole ? undefined : { name: 'prompt.md', text: prompt },
  };
}

function toolsPost(tools: ToolEntry[]): Post {
  const lines = tools.slice(-SHOWN_TOOLS).map(({ state, name, detail, children }) => {
    const subject = toolSubject(detail, 90);
    const steps = children.filter(({ type }) => type === 'tool').length;
    return [
      TOOL_MARKS[state],
      `**${literal(name, 50)}**`,
      subject && inlineCode(subject),
      steps > 0 && `(${steps} calls)`,
    ]
      .filter(Boolean)
      .join(' ');
  });
  if (tools.length > SHOWN_TOOLS) lines.unshift(`… ${tools.length - SHOWN_TOOLS} earlier`);
  return { embed: { description: lines.join('\n') }, isSilent: true };
}

/** The figures go under the answer. Any other ending gets a message of its own, so that it is noticed. */
function addEnding(parts: Parts, run: Run, ownerId: string): void {
  const figures = `-# ${runFigures(run) || 'Done'}`;
  const [name = '', last] = [...parts].at(-1) ?? [];
  if (run.status === 'completed') {
    const isAnswer = last && 'content' in last && textEntryOf(name) !== undefined;
    if (isAnswer) parts.set(name, { ...last, content: `${last.content}\n${figures}` });
    else parts.set('end', { content: `✅ Done.\n${figures}` });
    return;
  }
  const error = run.error ?? '';
  const { text, isWhole } = preview(error);
  const post = {
    content: [endingHeading(run), text, runFigures(run) && figures].filter(Boolean).join('\n'),
    file: isWhole ? undefined : { name: 'error.txt', text: error },
  };
  const paused = hasPausedSchedule(run) && run.schedule;
  if (!paused) return void parts.set('end', post);
  // Nothing more will come of this schedule, so it rings also at the desk.
  const rows = [row(resumeScheduleButton(paused.id))];
  parts.set('end', { ...post, content: `<@${ownerId}> ${post.content}`, rows, ping: ownerId, isSilent: false });
}

function endingHeading({ status, continuedBy }: Run): string {
  if (continuedBy) return '⏸️ **Paused until the limit resets.**';
  return status === 'stopped' ? '⏹️ **Stopped.**' : status === 'failed' ? '❌ **Failed.**' : '⚠️ **Interrupted.**';
}
