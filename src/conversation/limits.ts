const MB = 1024 * 1024;

/** What one message to an agent may hold. The runner enforces these; a surface checks them to refuse sooner. */
export const LIMITS = {
  promptBytes: 2 * MB,
  attachmentBytes: 25 * MB,
  attachments: 10,
  queuedMessages: 100,
  schedules: 50,
  /** Discord takes 10 MiB on any server, with all else in the message. */
  discordFileBytes: 8 * MB,
};

/** Why a message of this size is refused, if it is. */
export function exceededLimit(promptBytes: number, attachments: { name: string; bytes: number }[]): string | undefined {
  if (promptBytes > LIMITS.promptBytes) {
    return `The prompt is over the limit of ${LIMITS.promptBytes / MB} MB. Shorten it, or attach the text as a file.`;
  }
  if (attachments.length > LIMITS.attachments) {
    return `A message takes at most ${LIMITS.attachments} attachments, and this one has ${attachments.length}. Send them in several messages.`;
  }
  const large = attachments.find(({ bytes }) => bytes > LIMITS.attachmentBytes);
  return (
    large &&
    `${large.name} is over the limit of ${LIMITS.attachmentBytes / MB} MB for an attachment. Put it in the agent's folder and name it in the prompt.`
  );
}
