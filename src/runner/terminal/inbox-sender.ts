import { errorCode, HailtreeError } from '../../base/errors';
import { enclosedText, sendToInbox } from '../../claude/inbox';
import { followSubmitted } from '../../claude/typed-input';
import { type TerminalSession, transcriptToCome } from '../../sessions/terminal-session';
import { poll } from './poll';
import { holdsReply } from './reply-text';

const CONFIRM_MS = 10_000;
/** Claude Code drops a message that repeats the one before within half a minute. */
const REPEAT_MS = 60_000;

const REFUSALS = {
  held: 'The session holds the reply back until you let it through in its terminal, so do not send it again. With crossSessionInbound set to "accept" in its settings, replies arrive at once.',
  dropped: "The session's inbox dropped the reply, since messages came too fast. Send it again in a moment.",
};

/** Sends replies to sessions' inboxes. */
export class InboxSender {
  /** What each session was sent last, for as long as it remembers that. */
  private readonly lastSent = new Map<string, { text: string }>();

  /** Returns once the transcript has the text. */
  async send(session: TerminalSession, inbox: string, text: string): Promise<void> {
    const newlySubmitted = followSubmitted(transcriptToCome(session));
    await sendToInbox(inbox, session.sessionId, this.distinct(session, text)).catch((error: unknown) => {
      const message = `Nothing was sent: the session's inbox does not answer (${errorCode(error)}). Reply where it runs.`;
      throw new HailtreeError('terminal-unreachable', message);
    });
    const outcome = await poll(CONFIRM_MS, async () =>
      (await newlySubmitted()).find((submitted) => submitted.refusal ?? holdsReply(submitted.text, enclosedText(text))),
    );
    if (outcome?.refusal) throw new HailtreeError(`reply-${outcome.refusal}`, REFUSALS[outcome.refusal]);
    if (outcome) return;
    throw new HailtreeError(
      'reply-unconfirmed',
      "The reply went to the session's inbox, but its transcript does not show it. It may have been started with settings that refuse messages. Look at it before you send the reply again.",
    );
  }

  /** A person who answers "yes" to two questions in a row means both. */
  private distinct({ sessionId }: TerminalSession, text: string): string {
    const sent = { text: this.lastSent.get(sessionId)?.text === text ? `${text} ` : text };
    this.lastSent.set(sessionId, sent);
    setTimeout(() => this.lastSent.get(sessionId) === sent && this.lastSent.delete(sessionId), REPEAT_MS).unref();
    return sent.text;
  }
}
