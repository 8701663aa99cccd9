import type { VNode } from 'preact';
import type { Entry } from '../../conversation/reducer';
import { oneLine } from '../../conversation/safe-text';
import { currentTodos, type Todo } from '../../conversation/todos';
import { Icon } from '../controls';
import { Fold } from './fold';

const STATUSES = {
  pending: { icon: 'circle-large', label: 'To do' },
  in_progress: { icon: 'arrow-circle-right', label: 'In progress' },
  completed: { icon: 'pass', label: 'Done' },
};

/** The list as it stood at one point of the conversation. It is unfolded where it is new. */
export function TodoCard({ todos, startsOpen }: { todos: Todo[]; startsOpen?: boolean }): VNode {
  const done = todos.filter(({ status }) => status === 'completed').length;
  const current = todos.find(({ status }) => status === 'in_progress');
  const label = (
    <>
      <Icon name="checklist" />
      <span class="name">To-dos</span>{' '}
      <span class="clipped muted">
        {done} of {todos.length} done{current && ` · ${oneLine(current.text)}`}
      </span>
    </>
  );
  return (
    <Fold class="todos" label={label} startsOpen={startsOpen ?? done === 0}>
      <ul>
        {todos.map(({ text, status }) => (
          <li class={status}>
            <span role="img" aria-label={STATUSES[status].label}>
              <Icon name={STATUSES[status].icon} />
            </span>
            {oneLine(text, 500)}
          </li>
        ))}
      </ul>
    </Fold>
  );
}

/** The list as it stands, kept in sight while work remains. */
export function TodoStrip({ entries }: { entries: readonly Entry[] }): VNode | null {
  const todos = currentTodos(entries);
  return todos.some(({ status }) => status !== 'completed') ? <TodoCard todos={todos} startsOpen={false} /> : null;
}
