import { type Ask, questionsOf } from './asks';
import { diffLineText, diffOf, editOf } from './edits';
import { oneLine, revealInvisible } from './safe-text';

export interface AskText {
  /** `Run a command`, `Edit src/a.ts`: one safe line. */
  title: string;
  /** The whole input, with invisible characters spelt out. It is safe for a terminal, but may be long. */
  text: string;
  /** How to highlight `text`. */
  language: 'bash' | 'diff' | 'markdown' | 'text';
}

/** What a person is asked to approve or answer, for surfaces that show text. */
export function askText(ask: Pick<Ask, 'kind' | 'tool' | 'input'>): AskText {
  const { language, parts } = describe(ask);
  return { title: askTitle(ask), text: revealInvisible(parts.filter(Boolean).join('\n\n')), language };
}

export function askTitle({ kind, tool, input }: Pick<Ask, 'kind' | 'tool' | 'input'>): string {
  if (kind === 'question') return questionsOf(input).length > 1 ? 'Questions' : 'Question';
  if (kind === 'plan') return 'Approve a plan';
  if (tool === 'Bash' || tool === 'PowerShell') return 'Run a command';
  const edit = editOf(tool, input);
  return oneLine(revealInvisible(edit ? `${edit.replacesFile ? 'Write' : 'Edit'} ${edit.file}` : `Use ${tool}`));
}

/** Claude Code's warning as one line, whole and safe. */
export function askWarning({ warning }: Pick<Ask, 'warning'>): string | undefined {
  return warning ? revealInvisible(warning).replace(/\s+/g, ' ') : undefined;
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

function describe({ kind, tool, input }: Pick<Ask, 'kind' | 'tool' | 'input'>): {
  language: AskText['language'];
  parts: string[];
} {
  const questions = kind === 'question' ? questionsOf(input) : [];
  if (questions.length > 0) {
    const parts = questions.map(({ question, options, multiSelect }) =>
      [
        multiSelect ? `${question} (choose one or more)` : question,
        ...options.map(({ label, description }, index) => `${index + 1}. ${label}${description && `: ${description}`}`),
      ].join('\n'),
    );
    return { language: 'text', parts };
  }
  const { plan, planFilePath, ...besidePlan } = input;
  if (kind === 'plan' && typeof plan === 'string') {
    return { language: 'markdown', parts: [plan.trimEnd(), fieldsText(besidePlan)] };
  }
  const { command, ...besideCommand } = input;
  if ((tool === 'Bash' || tool === 'PowerShell') && typeof command === 'string') {
    return { language: 'bash', parts: [command, fieldsText(besideCommand).replace(/^(?=.)/gm, '# ')] };
  }
  const edit = editOf(tool, input);
  if (!edit) return { language: 'text', parts: [fieldsText(input)] };
  const heading = edit.replacesFile ? `${edit.file} (the whole file)` : edit.file;
  return { language: 'diff', parts: [[heading, ...diffOf(edit).map(diffLineText)].join('\n'), fieldsText(edit.rest)] };
}
