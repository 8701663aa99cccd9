import type { VNode } from 'preact';
import { counted } from '../../conversation/labels';
import { post } from '../channel';
import { focusMessageBox, Icon, IconButton } from '../controls';
import type { FromPage, Queued } from '../messages';

/** The messages that wait for their turn, or to be taken up by the running one. */
export function Queue({ queue }: { queue: Queued[] }): VNode | null {
  if (queue.length === 0) return null;
  return (
    <ul class="queue" aria-label="Queued messages">
      {queue.map((message) => (
        <QueuedMessage key={message.runId} {...message} />
      ))}
    </ul>
  );
}

function QueuedMessage({ runId, prompt, attachments, plan, now, problem }: Queued): VNode {
  const isJoining = now === 'waiting';
  const [icon, status] = problem
    ? ['warning', 'Not delivered']
    : isJoining
      ? ['debug-step-into', 'Joins at the next step']
      : ['clock', 'Queued'];
  const ask = (message: FromPage): void => {
    focusMessageBox();
    post(message);
  };
  return (
    <li class="row">
      <Icon name={icon} />
      <span class="status muted" title={problem}>
        {status}
      </span>
      <span class="words clipped grows" title={prompt}>
        {prompt}
      </span>
      {plan && <span class="tag">Plan</span>}
      {attachments > 0 && <span class="muted">{counted(attachments, 'file')}</span>}
      {now === 'offered' && (
        <button class="link" title="Send it into the running turn" onClick={() => ask({ type: 'steer', runId })}>
          Send now
        </button>
      )}
      {!isJoining && (
        <IconButton icon="edit" label="Edit" onClick={() => ask({ type: 'withdraw', runId, edit: true })} />
      )}
      <IconButton icon="close" label="Withdraw" onClick={() => ask({ type: 'withdraw', runId, edit: isJoining })} />
    </li>
  );
}
