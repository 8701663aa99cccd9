import type { VNode } from 'preact';
import { counted } from '../../conversation/labels';
import { post } from '../channel';
import { Icon, IconButton } from '../controls';
import type { Queued } from '../messages';

/** The messages that wait for their turn. */
export function Queue({ queue }: { queue: Queued[] }): VNode | null {
  if (queue.length === 0) return null;
  return (
    <ul class="queue" aria-label="Queued messages">
      {queue.map(({ runId, prompt, attachments, problem }) => (
        <li key={runId} class="row">
          <Icon name={problem ? 'warning' : 'clock'} />
          <span class="muted" title={problem}>
            {problem ? 'Not delivered' : 'Queued'}
          </span>
          <span class="clipped grows" title={prompt}>
            {prompt}
          </span>
          {attachments > 0 && <span class="muted">{counted(attachments, 'file')}</span>}
          <IconButton icon="edit" label="Edit" onClick={() => post({ type: 'withdraw', runId, edit: true })} />
          <IconButton icon="close" label="Withdraw" onClick={() => post({ type: 'withdraw', runId, edit: false })} />
        </li>
      ))}
    </ul>
  );
}
