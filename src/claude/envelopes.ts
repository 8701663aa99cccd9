// The tags in which the CLI hands the model a message from another session, a teammate or a channel.
import { asString, type JsonObject, parseObject } from '../base/json';

export interface Letter {
  sender?: string;
  /** Where an answer would go. Every session has one, and a script that writes to the inbox has none. */
  address?: string;
  text: string;
}

/** The CLI's own line may stand before the first envelope. */
const OPENING =
  /^\s*(?:[^<\n]{1,80} sent a message[^<\n]{0,80}:\n)?<(?:cross-session-message|teammate-message|channel) /;
const ENVELOPE = /<(cross-session-message|teammate-message|channel)( [^>\n]*)>\n?([\s\S]*?)\n?<\/\1>/g;

/** The messages in a `user` record's text, if it is made of envelopes. Teammates' come several at a time. */
export function lettersIn(text: string): Letter[] {
  if (!text.includes('<') || !OPENING.test(text)) return [];
  return [...text.matchAll(ENVELOPE)].map(([, tag, attributes = '', body = '']) => ({
    sender: /\s(?:from-name|teammate_id|source)="([^"]*)"/.exec(attributes)?.[1],
    address: /\sfrom="([^"]*)"/.exec(attributes)?.[1],
    text: (tag === 'teammate-message' && signalIn(body)) || unescaped(body),
  }));
}

/** The CLIs of a team signal to each other in JSON: `{"type":"idle_notification","result":"Done"}`. */
function signalIn(body: string): string | undefined {
  const { type, from, result, reason } = parseObject(body) ?? {};
  if (typeof type !== 'string' || from === undefined) return undefined;
  return `(${type.replaceAll('_', ' ')}) ${asString(result) ?? asString(reason) ?? ''}`.trim();
}

/** A message that came through the inbox. `origin` lacks its name and text where the CLI had to escape something. */
export function peerLetter(origin: JsonObject, text: string): Letter {
  const address = origin.from === 'unknown' ? undefined : asString(origin.from);
  const body = asString(origin.body);
  if (body !== undefined) return { sender: asString(origin.name), address, text: unescaped(body) };
  const bare = text.replace(/^[^\n]* sent a message[^\n]*:\n/, '').replace(/\n\nThis came from another [^\n]*\s*$/, '');
  return lettersIn(text)[0] ?? { address, text: bare };
}

/** A session that happens to be named so is not Hailtree, which has no address. */
export function isFromHailtree({ sender, address }: Letter): boolean {
  return sender === 'hailtree' && address === undefined;
}

/** A tag inside a message is escaped, by the CLI or by its sender. */
function unescaped(body: string): string {
  return body.replace(/<\\(?=\s*\/?\s*(?:cross-session-message|teammate-message|channel))/gi, '<');
}
