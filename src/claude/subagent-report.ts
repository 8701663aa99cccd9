/** The line with which the CLI tells the model whose words follow. It indents those, and its own notes above. */
const FRAME = /^\[Subagent hand-back\] .*\n/m;
const TOOLS_NOTE = /^ *<(tools-used[\w-]*)>.*<\/\1>\n/gm;
/** How to continue the subagent, where its worktree is if it kept one, and what it used. */
const TRAILER = /(?:^|\n)agentId: \w+(?: \(.*\))?((?:\nworktree\w+: .*)*)(?:\n<usage>[^<]*<\/usage>)?\s*$/;

/** A subagent's report without what the CLI puts around it for the model. A note such as a warning stays. */
export function reportIn(result: string): string {
  const text = result.replace(TRAILER, '$1');
  const frame = FRAME.exec(text);
  if (!frame) return text;
  const notes = text.slice(0, frame.index).replace(TOOLS_NOTE, '');
  const report = text.slice(frame.index + frame[0].length);
  return [notes, report]
    .map((part) => part.replace(/^ {2}/gm, '').trim())
    .filter(Boolean)
    .join('\n\n');
}
