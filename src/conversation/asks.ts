export type AskKind = 'permission' | 'question' | 'plan';

/** A permission request, question or plan that waits for a person. */
export interface Ask {
  id: string;
  /** Null for a terminal session's ask. */
  agent: string | null;
  sessionId: string | null;
  runId: string | null;
  kind: AskKind;
  tool: string;
  /** The tool's whole input, as the model wrote it. */
  input: Record<string, unknown>;
  cwd: string | null;
  /** The rules that "Always allow" saves. With none, it is not offered. */
  rules: string[];
  /** Why Claude Code asks, if it says. It is shown wherever the request can be allowed. */
  warning: string | null;
  /** No single key or tap may allow it, and Allow is never preselected. */
  defaultToNo: boolean;
  createdAt: string;
}

export interface Answer {
  decision: 'allow' | 'always' | 'deny';
  /** With a denial: what the model is told. */
  message?: string;
  /** For a question: the chosen labels or free text, one list for each question, in order. */
  choices?: string[][];
}

/** How an ask ended. */
export interface Settlement {
  outcome: Answer['decision'] | 'withdrawn';
  /** Who answered: `editor`, `cli`, `discord:<user>`, `terminal` or `timeout`. Null when the ask just went away. */
  by: string | null;
  message?: string;
  choices?: string[][];
}

export interface Question {
  question: string;
  header: string;
  options: { label: string; description: string }[];
  multiSelect: boolean;
}

export function askKindOf(tool: string): AskKind {
  return tool === 'AskUserQuestion' ? 'question' : tool === 'ExitPlanMode' ? 'plan' : 'permission';
}

/** The questions in an ask's input. The model wrote it, so no field is taken for granted. */
export function questionsOf(input: Ask['input']): Question[] {
  return objectsIn(input.questions).map((question) => ({
    question: textOf(question.question),
    header: textOf(question.header),
    options: objectsIn(question.options).map(({ label, description }) => ({
      label: textOf(label),
      description: textOf(description),
    })),
    multiSelect: question.multiSelect === true,
  }));
}

function objectsIn(value: unknown): Record<string, unknown>[] {
  const items: unknown[] = Array.isArray(value) ? value : [];
  return items.filter((item): item is Record<string, unknown> => typeof item === 'object' && item !== null);
}

function textOf(value: unknown): string {
  return typeof value === 'string' ? value : '';
}
