import { type Ask, type Question, questionsOf } from './asks';
import { countRemoved, diffLineText, diffOf, editOf } from './edits';
import { formOf, formText } from './forms';
import { counted } from './labels';
import { oneLine, revealInvisible } from './safe-text';
import { commandOf, otherFields, planOf } from './tools';

type Request = Pick<Ask, 'kind' | 'tool' | 'input' | 'detail' | 'replaced'>;

export interface AskText {
  /** `Run a command`, `Edit src/a.ts`: one safe line. */
  title: string;
  /** The whole input, with invisible characters spelt out. It is safe for a terminal, but may be long. */
  text: string;
  /** How to highlight `text`. */
  language: 'bash' | 'diff' | 'markdown' | 'text';
}

/** What a person is asked to approve or answer, for surfaces that show text. */
export function askText(ask: Request): AskText {
  const { language, parts } = describe(ask);
  return { title: askTitle(ask), text: revealInvisible(parts.filter(Boolean).join('\n\n')), language };
}

export function askTitle(ask: Request): string {
  switch (ask.kind) {
    case 'permission':
      return permissionTitle(ask);
    case 'question':
      return questionsOf(ask).length > 1 ? 'Questions' : 'Question';
    case 'plan':
      return 'Approve a plan';
    case 'form':
      return formTitle(ask);
  }
}

/** Claude Code's warning as one line, whole and safe. */
export function askWarning({ warning }: Pick<Ask, 'warning'>): string | undefined {
  return warning ? revealInvisible(warning).replace(/\s+/g, ' ') : undefined;
}

/** A question and its numbered options, with invisible characters spelt out. */
export function questionText({ question, options, multiSelect }: Question): string {
  const lines = [
    multiSelect ? `${question} (choose one or more)` : question,
    ...options.map(({ label, description }, index) => `${index + 1}. ${label}${description && `: ${description}`}`),
  ];
  return revealInvisible(lines.join('\n'));
}

/** What was chosen or filled in, without the fields that stayed empty. */
export function choicesText(choices: string[][], separator = '; '): string {
  return choices.flatMap((chosen) => chosen.join(', ') || []).join(separator);
}

/** `name: value`, a field to a line. A value of several lines is indented, so that it cannot pass for more fields. */
export function fieldsText(fields: Record<string, unknown>): string {
  return Object.entries(fields)
    .map(([name, value]) => {
      const text = typeof value === 'string' ? value : (JSON.stringify(value, null, 2) ?? '');
      return `${name}: ${text}`.replaceAll('\n', '\n  ');
    })
    .join('\n');
}

function permissionTitle(ask: Request): string {
  if (ask.detail.kind === 'command') return 'Run a command';
  if (ask.detail.kind === 'schedule') return 'Schedule a message to itself';
  const edit = editOf(ask);
  return oneLine(revealInvisible(edit ? `${edit.replacesFile ? 'Write' : 'Edit'} ${edit.file}` : `Use ${ask.tool}`));
}

function formTitle(ask: Request): string {
  const { server = ask.tool, url, fields = [] } = formOf(ask) ?? {};
  const wanted = url !== undefined ? 'Open a page' : fields.length > 0 ? 'Fill in a form' : 'Confirm';
  return oneLine(revealInvisible(`${wanted} for the MCP server ${server}`));
}

function describe(ask: Request): { language: AskText['language']; parts: string[] } {
  const form = formOf(ask);
  if (form) return { language: 'text', parts: [formText(form)] };
  const questions = questionsOf(ask);
  if (questions.length > 0) return { language: 'text', parts: questions.map(questionText) };

  const others = fieldsText(otherFields(ask));
  const plan = planOf(ask);
  if (plan !== undefined) return { language: 'markdown', parts: [plan.trimEnd(), others] };
  const command = commandOf(ask);
  if (command !== undefined) return { language: 'bash', parts: [command, others.replace(/^(?=.)/gm, '# ')] };
  const edit = editOf(ask);
  if (!edit) return { language: 'text', parts: [fieldsText(ask.input)] };
  const lines = diffOf(edit);
  // A removed line is easily missed among all those that stay.
  const removed = countRemoved(lines);
  const loss = removed > 0 ? `, with ${counted(removed, 'line')} removed` : '';
  const heading = edit.replacesFile ? `${edit.file} (the whole file${loss})` : edit.file;
  return { language: 'diff', parts: [[heading, ...lines.map(diffLineText)].join('\n'), others] };
}
