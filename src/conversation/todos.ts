import type * as z from 'zod/mini';
import type { todoSchema } from './event-schema';
import type { Entry, ToolEntry } from './reducer';

export type Todo = z.infer<typeof todoSchema>;

/** The whole list, if the call sets it. */
export function todosOf({ detail, state }: ToolEntry): Todo[] | undefined {
  return detail.kind === 'todo-list' && state !== 'failed' ? detail.todos : undefined;
}

/** The to-do list as it stands. Claude Code either writes it whole, or adds and changes to-dos one by one. */
export function currentTodos(entries: readonly Entry[]): Todo[] {
  let todos = new Map<string, Todo>();
  for (const entry of entries) {
    if (entry.type !== 'tool') continue;
    const whole = todosOf(entry);
    if (whole) todos = new Map(whole.map((todo, index) => [`#${index}`, todo]));
    if (entry.state !== 'done') continue;
    const { detail } = entry;
    if (detail.kind === 'todo-add' && detail.text !== undefined) {
      todos.set(entry.todoId ?? entry.id, { text: detail.text, status: 'pending' });
    } else if (detail.kind === 'todo-change') {
      const todo = todos.get(detail.todoId);
      if (detail.isRemoved) todos.delete(detail.todoId);
      else if (todo) todos.set(detail.todoId, { text: detail.text ?? todo.text, status: detail.status ?? todo.status });
    }
  }
  return [...todos.values()];
}
