import type { Entry, ToolEntry } from './reducer';

export interface Todo {
  text: string;
  status: 'pending' | 'in_progress' | 'completed';
}

/** The whole list that a TodoWrite call sets. Undefined for other calls. */
export function todosOf({ name, input, state }: ToolEntry): Todo[] | undefined {
  if (name !== 'TodoWrite' || state === 'failed' || !Array.isArray(input.todos)) return undefined;
  return (input.todos as (Record<string, unknown> | null)[]).flatMap((todo) =>
    typeof todo?.content === 'string' ? { text: todo.content, status: statusOf(todo.status) ?? 'pending' } : [],
  );
}

/** The to-do list as it stands. Claude Code either writes it whole, or creates and updates tasks one by one. */
export function currentTodos(entries: readonly Entry[]): Todo[] {
  let todos = new Map<string, Todo>();
  for (const entry of entries) {
    if (entry.type !== 'tool') continue;
    const whole = todosOf(entry);
    if (whole) todos = new Map(whole.map((todo, index) => [`#${index}`, todo]));
    if (entry.state !== 'done') continue;
    const { subject, taskId, status } = entry.input;
    if (entry.name === 'TaskCreate' && typeof subject === 'string') {
      todos.set(/#(\w+)/.exec(entry.output)?.[1] ?? entry.id, { text: subject, status: 'pending' });
    } else if (entry.name === 'TaskUpdate') {
      const id = String(taskId);
      const task = todos.get(id);
      if (status === 'deleted') todos.delete(id);
      else if (task) {
        todos.set(id, {
          text: typeof subject === 'string' ? subject : task.text,
          status: statusOf(status) ?? task.status,
        });
      }
    }
  }
  return [...todos.values()];
}

function statusOf(value: unknown): Todo['status'] | undefined {
  return value === 'pending' || value === 'in_progress' || value === 'completed' ? value : undefined;
}
