import type { VNode } from 'preact';
import { useRef } from 'preact/hooks';
import { plainText, revealInvisible } from '../conversation/safe-text';
import { act } from './channel';
import { CopyButton, focusMessageBox, Icon } from './controls';
import { useFollowing } from './follow';
import type { Header } from './messages';
import { SETUP_LABELS, type SetupAction } from './work-messages';

/** A worktree's set-up, from its start until it has succeeded or is skipped. */
export function SetupCard({ setup, output }: { setup: NonNullable<Header['setup']>; output: string }): VNode {
  const { command, error } = setup;
  const hasFailed = error !== null;
  const actions: SetupAction[] = hasFailed ? ['retry-setup', 'change-setup', 'skip-setup'] : ['skip-setup'];
  return (
    <section class={hasFailed ? 'setup failed' : 'setup'} aria-label="Set-up">
      <h2 class="row">
        <Icon name={hasFailed ? 'error' : 'loading'} spin={!hasFailed} />
        {hasFailed ? 'The set-up failed' : 'Setting up the worktree'}
      </h2>
      <pre class="command">{revealInvisible(command)}</pre>
      {output && <Printed text={plainText(output).trimEnd()} />}
      {hasFailed ? <p role="alert">{plainText(error)}</p> : <p class="muted">Messages wait until it has finished.</p>}
      <div class="buttons">
        {actions.map((action) => (
          <button
            key={action}
            class={action === 'retry-setup' ? 'primary' : 'secondary'}
            onClick={() => {
              focusMessageBox();
              act(action);
            }}
          >
            {SETUP_LABELS[action]}
          </button>
        ))}
      </div>
    </section>
  );
}

function Printed({ text }: { text: string }): VNode {
  const scroller = useRef<HTMLDivElement>(null);
  useFollowing(scroller, true, true);
  return (
    <div class="output">
      <div ref={scroller} class="printed" role="group" aria-label="Output of the set-up" tabIndex={0}>
        <pre>{text}</pre>
      </div>
      <CopyButton label="Copy output" text={text} />
    </div>
  );
}
