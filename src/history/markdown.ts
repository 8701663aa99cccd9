import fs from 'node:fs/promises';
import MarkdownIt, { type Env } from 'markdown-it';
import { errorMessage, HailtreeError } from '../base/errors';
import { replaceFile } from '../base/files';
import { followMove } from '../claude/find-transcript';
import { readPages } from '../claude/transcript-events';
import type { ConversationEvent } from '../conversation/events';
import { oneLine, plainText } from '../conversation/safe-text';
import { planOf, toolSubject } from '../conversation/tools';
import { localDay, titleOf } from './labels';
import type { PastSession } from './types';

export type ExportedSession = Pick<PastSession, 'sessionId' | 'title' | 'cwd' | 'transcript'>;

const parser = new MarkdownIt({ html: true });
// The parser only looks. By default it would overlook the very links that are looked for.
parser.validateLink = () => true;

/**
 * Writes a conversation as Markdown: prompts and answers in full, and a line for each tool call. Thinking and tool
 * output are left out. The file appears whole or not at all.
 */
export async function exportMarkdown(session: ExportedSession, file: string): Promise<void> {
  const draft = `${file}.${process.pid}.tmp`;
  try {
    await fs.writeFile(draft, markdownOf(session));
    replaceFile(draft, file);
  } catch (cause) {
    await fs.rm(draft, { force: true }).catch(() => undefined);
    const message = `The session was not exported (${errorMessage(cause)}). Check that its transcript is still there, and that the folder can be written to.`;
    throw new HailtreeError('export-failed', message, { cause });
  }
}

async function* markdownOf(session: ExportedSession): AsyncGenerator<string> {
  const place = session.cwd ? ` in ${code(session.cwd)}` : '';
  yield `# ${literal(titleOf(session))}\n\nClaude Code session ${code(session.sessionId)}${place}\n`;
  let previous: ConversationEvent['type'] = 'prompt';
  for await (const { events } of readPages(followMove(session.transcript))) {
    let page = '';
    for (const event of events) {
      const block = blockOf(event);
      if (!block) continue;
      if (previous === 'prompt' && (event.type === 'text' || event.type === 'tool-call')) page += '\n## Assistant\n';
      page += previous === 'tool-call' && event.type === 'tool-call' ? `${block}\n` : `\n${block}\n`;
      if (event.type !== 'notice' || previous !== 'prompt') previous = event.type;
    }
    yield page;
  }
}

function blockOf(event: ConversationEvent): string | undefined {
  switch (event.type) {
    case 'prompt': {
      const attachments = event.attachments && `*Attached: ${literal(event.attachments.join(', '))}*`;
      return [`## User${timeOf(event.at)}`, harmless(event.text), attachments].filter(Boolean).join('\n\n');
    }
    case 'text':
      return harmless(event.text);
    case 'tool-call': {
      // A plan is an answer in all but form.
      const plan = planOf(event);
      if (plan !== undefined) return `\n### Plan\n\n${harmless(plan)}\n`;
      const subject = toolSubject(event.detail);
      return `- **${literal(event.name)}**${subject && ` ${code(subject)}`}`;
    }
    case 'notice':
      return event.kind === 'command' ? fenced(event.text) : `> ${literal(event.text)}`;
    default:
      return undefined;
  }
}

function timeOf(at: string | undefined): string {
  const time = new Date(at ?? NaN);
  return Number.isNaN(time.getTime()) ? '' : ` · ${localDay(time)} ${time.toTimeString().slice(0, 5)}`;
}

/**
 * A message as it is, unless a viewer would act on something in it or it would spill into the next one. Then it goes
 * into a code block, which loses nothing.
 */
function harmless(untrusted: string): string {
  const text = plainText(untrusted).replace(/^\n+/, '').trimEnd();
  const found: Env = {};
  const blocks = parser.parse(`${text}\n\n# End`, found);
  const isActive = blocks
    .flatMap((block) => [block, ...(block.children ?? [])])
    .some(
      (token) =>
        /^(html_|image)/.test(token.type) ||
        /^(?!https?:|mailto:)[a-z][\w+.-]+:/i.test(String(token.attrGet('href') ?? '')),
    );
  const spills = blocks.at(-1)?.type !== 'heading_close' || found.references !== undefined;
  return isActive || spills ? fenced(text) : text;
}

function fenced(text: string): string {
  const fence = backticksAround(text, 3);
  return `${fence}text\n${text}\n${fence}`;
}

function code(text: string): string {
  const line = oneLine(text, 1000);
  const ticks = backticksAround(line, 1);
  return ticks.length > 1 ? `${ticks} ${line} ${ticks}` : `\`${line}\``;
}

function backticksAround(text: string, atLeast: number): string {
  return '`'.repeat((text.match(/`+/g) ?? []).reduce((length, run) => Math.max(length, run.length + 1), atLeast));
}

function literal(text: string): string {
  return oneLine(text, 1000).replace(/[\\`*_[\]<>&#|~]/g, '\\$&');
}
