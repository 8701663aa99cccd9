import type { VNode } from 'preact';
import { Icon } from './controls';
import type { Work, WorkAction } from './work-messages';

const SIGNS: Record<string, string> = { '+': 'added', '−': 'removed' };

interface WorkProps {
  work: Work;
  isDisabled?: boolean;
  onAct: (action: WorkAction) => void;
}

/** What has been changed, and the ways to review and merge that. */
export function WorkButtons({ work: { figures, merge }, isDisabled, onAct }: WorkProps): VNode {
  return (
    <div class="work">
      <button class="quiet-button" title="Review Changes" disabled={isDisabled} onClick={() => onAct('review')}>
        <Icon name="diff-multiple" />
        <span class="link">Review</span>{' '}
        <span class="counts">
          {figures.split(' ').map((word) => (
            <span class={SIGNS[word.charAt(0)]}>{word} </span>
          ))}
        </span>
      </button>
      {merge && (
        <button
          class="quiet-button"
          title={merge === 'busy' ? 'It can be merged once the agent has finished' : "Merge Agent's Work"}
          disabled={isDisabled || merge === 'busy'}
          onClick={() => onAct('merge')}
        >
          <Icon name="git-merge" />
          <span class="link">Merge…</span>
        </button>
      )}
    </div>
  );
}

export function OverlapLine({ work: { overlap } }: { work: Work }): VNode | null {
  if (!overlap) return null;
  return (
    <p class="overlap" title={overlap.detail}>
      <Icon name="warning" />
      <span>{overlap.line}</span>
    </p>
  );
}
