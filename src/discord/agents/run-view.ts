import type { Run } from '../../api/agents';
import type { ConversationEvent } from '../../conversation/events';
import { EMPTY_CONVERSATION, type Entry, reduce } from '../../conversation/reducer';
import type { Bridge } from '../bridge';
import type { Post } from '../post';
import type { Posted, RunRecord } from '../records';
import { withUploads } from '../uploads';
import { sourceOf } from './incoming';
import type { Pace } from './pace';
import { noticePart, type Parts, promptParts, textEntryOf, TOOL_MARKS, TOOLS_PART, turnParts } from './run-parts';
import { sentFilePost } from './sent-file';
import { type Delay, queuedPost, TAKEN_UP, withdrawnPost } from './steering';

const QUEUED_MARK = '⏳';
const WITHDRAWN_MARK = '🚫';
/** The note that says how a message fares until it has a turn of its own. */
const QUEUE_PART = 'queue';

/** One run's messages in its channel. It carries on with those that an earlier bridge posted. */
export class RunView {
  private conversation = EMPTY_CONVERSATION;
  /** What each message was last set to, so that only changes are sent. */
  private readonly sent = new Map<string, string>();
  private readonly retracted = new Set<string>();
  private readonly record: RunRecord;

  constructor(
    private readonly bridge: Bridge,
    private readonly channelId: string,
    public run: Run,
  ) {
    this.record = bridge.records.get('run', run.runId) ?? { agent: run.agent, messages: {} };
  }

  add(events: ConversationEvent[], { fromStart = false } = {}): void {
    this.conversation = reduce(fromStart ? EMPTY_CONVERSATION : this.conversation, events);
    for (const event of events) if (event.type === 'retract') event.ids.forEach((id) => this.retracted.add(id));
  }

  /** A message from Discord has joined this run's turn. */
  async noteAwaited(): Promise<void> {
    if (this.record.isAwaited) return;
    this.record.isAwaited = true;
    await this.save();
  }

  /** Brings the channel up to date with `run`. */
  async show(run: Run, pace: Pace, delay: Delay | undefined): Promise<void> {
    await this.markPrompt(run);
    const parts = this.parts(run, delay);
    const noteId = this.record.messages[QUEUE_PART];
    if (noteId && !parts.has(QUEUE_PART)) await this.remove(QUEUE_PART, this.posted(noteId));
    // What the user typed at the desk need not ring their phone.
    const isSilent = run.origin !== 'discord' && !this.record.isAwaited && !this.bridge.due.value.isAway;
    for (const [name, part] of parts) {
      // A file never changes, so it is uploaded only once.
      if ('path' in part && name in this.record.messages) continue;
      const post = 'path' in part ? await sentFilePost(this.bridge, run.agent, part) : part;
      await this.put(name, { isSilent, ...post }, pace);
    }

    // A block that had several messages may have become a file.
    const blocks = new Set([...[...parts.keys()].map(textEntryOf), ...this.retracted]);
    const notices = new Set([...this.retracted].map(noticePart));
    for (const [name, messageId] of Object.entries(this.record.messages)) {
      if (parts.has(name)) continue;
      const block = textEntryOf(name);
      if (block === undefined ? notices.has(name) : blocks.has(block)) await this.remove(name, this.posted(messageId));
      else if (name === TOOLS_PART && run.endedAt) await this.closeTools(this.posted(messageId));
    }
  }

  /** The answer and the figures of a run that has joined a turn are those of that turn's run, which shows them. */
  private parts(run: Run, delay: Delay | undefined): Parts {
    if (run.joined) return promptParts(run).set(QUEUE_PART, TAKEN_UP);
    if (run.startedAt || run.status === 'failed')
      return new Map([...promptParts(run), ...turnParts(run, this.entries(run), this.bridge.application.ownerId)]);
    // The editor and the shell show their own queue.
    if (run.origin !== 'discord' && !run.schedule && !run.continues) return new Map();
    const parts = promptParts(run);
    // Every message is queued for a moment, which is not worth a note.
    const hasNote = QUEUE_PART in this.record.messages;
    if (run.status === 'queued' && (delay || hasNote)) parts.set(QUEUE_PART, queuedPost(run, delay));
    else if (run.endedAt && (hasNote || parts.size > 0 || run.continues)) parts.set(QUEUE_PART, withdrawnPost(run));
    return parts;
  }

  /** Of a run that ended while no bridge was watching, only the answer is known. It replaces the text left half-way. */
  private entries(run: Run): readonly Entry[] {
    const { entries } = this.conversation;
    if (!run.endedAt || !run.text || run.status === 'failed' || entries.some(({ type }) => type === 'text'))
      return entries;
    const { messages, sending = '' } = this.record;
    const id = [...Object.keys(messages), sending].map(textEntryOf).findLast(Boolean) ?? 'answer';
    return [...entries, { type: 'text', id, text: run.text, streaming: false }];
  }

  private async put(name: string, post: Post, pace: Pace): Promise<void> {
    const { poster } = this.bridge;
    const state = JSON.stringify([post.content, post.embed, post.file?.text.length, post.rows]);
    if (this.sent.get(name) === state) return;

    const earlier = this.record.messages[name];
    if (earlier) await pace.beforeEdit();
    if (!earlier || !(await poster.edit(this.posted(earlier), post))) {
      const isFirst = Object.keys(this.record.messages).every((part) => part === QUEUE_PART);
      const key = `${this.run.runId} ${name} ${earlier ?? ''}`;
      // Discord knows a repeat by its key, and only this record keeps the name in it through a crash of the runner.
      this.record.sending = name;
      await this.save();
      const message = await poster.send(this.channelId, key, {
        ...post,
        replyTo: isFirst ? sourceOf(this.run) : undefined,
      });
      this.record.messages[name] = message.id;
      delete this.record.sending;
      await this.save();
      // After a lost answer or a crash, this is the message of the first try, as it was then.
      const { content = '' } = withUploads(post);
      const isCurrent =
        message.content === content.trim() && message.embeds[0]?.description === post.embed?.description;
      if (!isCurrent) await poster.edit(this.posted(message.id), post);
    }
    pace.noteWrite();
    this.sent.set(name, state);
  }

  private async remove(name: string, posted: Posted): Promise<void> {
    await this.bridge.poster.remove(posted);
    delete this.record.messages[name];
    this.sent.delete(name);
    await this.save();
  }

  /** How the last calls ended is not known, but they no longer run. */
  private async closeTools(posted: Posted): Promise<void> {
    const description = (await this.bridge.poster.fetch(posted))?.embeds[0]?.description;
    if (!description?.includes(TOOL_MARKS.running)) return;
    await this.bridge.poster.edit(posted, { embed: { description: description.replaceAll(TOOL_MARKS.running, '▫️') } });
  }

  private async markPrompt(run: Run): Promise<void> {
    const source = sourceOf(run);
    if (!source) return;
    const isQueued = run.status === 'queued';
    if (isQueued !== Boolean(this.record.isMarked)) {
      await this.bridge.poster.react(this.posted(source), QUEUED_MARK, isQueued);
      this.record.isMarked = isQueued;
      await this.save();
    }
    if (run.status === 'stopped' && !run.startedAt) await this.bridge.poster.react(this.posted(source), WITHDRAWN_MARK);
  }

  private posted(messageId: string): Posted {
    return { channelId: this.channelId, messageId };
  }

  private async save(): Promise<void> {
    const { server, records } = this.bridge;
    if (server.channelOf(this.run.agent) === this.channelId) await records.save(['run', this.run.runId, this.record]);
  }
}
