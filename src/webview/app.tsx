import type { VNode } from 'preact';
import { useReducer } from 'preact/hooks';
import { Announcer } from './announcer';
import { useMessages } from './channel';
import { Composer } from './composer/composer';
import { Queue } from './composer/queue';
import { Folder } from './entries/context';
import { TodoStrip } from './entries/todos';
import { Footer, HeaderBar, Undone } from './header';
import { INITIAL_STATE, nextState } from './page-state';
import { Timeline } from './timeline';

export function App(): VNode {
  const [state, dispatch] = useReducer(nextState, INITIAL_STATE);
  useMessages(dispatch);
  const { header, conversation, showing } = state;
  const isBusy = !header?.setup && (header?.state === 'working' || header?.state === 'blocked');

  return (
    <Folder.Provider value={header?.cwd ?? null}>
      {header && <HeaderBar header={header} context={conversation.context} />}
      {header && showing > 0 ? <Timeline key={showing} state={state} header={header} /> : <main class="timeline" />}
      <footer class="dock column">
        {isBusy && <TodoStrip entries={conversation.entries} />}
        {header && <Footer header={header} />}
        {header && <Undone header={header} />}
        <Queue queue={state.queue} />
        <Composer
          name={header?.title ?? 'the agent'}
          isBusy={isBusy}
          isSettingUp={header?.setup !== undefined}
          isWorking={header?.state === 'working'}
          entries={conversation.entries}
        />
      </footer>
      <Announcer />
    </Folder.Provider>
  );
}
