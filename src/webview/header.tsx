import type { VNode } from 'preact';
import { formatCount } from '../conversation/labels';
import type { Conversation } from '../conversation/reducer';
import { oneLine, plainText } from '../conversation/safe-text';
import { act } from './channel';
import { focusMessageBox, Icon, IconButton } from './controls';
import type { Action, Header } from './messages';
import { OverlapLine, WorkButtons } from './work';

/** From this share on, Claude Code will soon compact the conversation. */
const NEARLY_FULL = 0.8;

export function HeaderBar({ header, context }: { header: Header; context: Conversation['context'] }): VNode {
  const { title, state, stateLabel, folder, branch, effort, preset, work, actions } = header;
  const offered = (action: Action): Action | undefined => (actions.includes(action) ? action : undefined);
  return (
    <header class="header">
      <h1 title={oneLine(title)}>{oneLine(title)}</h1>
      <span class={`state ${state}`} role="status">
        <Icon name={state === 'ended' ? 'circle-outline' : 'circle-filled'} />
        {stateLabel}
      </span>
      {work && <WorkButtons work={work} onAct={act} />}
      <ul class="facts">
        <Fact icon="folder" name="Folder" value={folder} />
        <Fact icon="git-branch" name="Branch" value={branch} />
        <Fact icon="chip" name="Model" value={header.model ?? context.model} action={offered('model')} />
        <Fact icon="dashboard" name="Effort" value={effort && `${effort} effort`} action={offered('effort')} />
        <Fact icon="shield" name="Permissions" value={preset} action={offered('permissions')} />
        {!!context.tokens && <ContextFill tokens={context.tokens} window={context.window} />}
        {offered('export') && (
          <li>
            <IconButton icon="export" label="Export as Markdown" onClick={() => act('export')} />
          </li>
        )}
      </ul>
      {work && <OverlapLine work={work} />}
    </header>
  );
}

const BUTTONS: [Action, string][] = [
  ['go-to', 'Go to Session'],
  ['resume', 'Resume Session'],
  ['reconnect', 'Try Again'],
];

/** What the reader should know, and what can be done about it. */
export function Footer({ header: { notice, actions } }: { header: Header }): VNode | null {
  if (!notice) return null;
  return (
    <div class="banner">
      <Icon name="info" />
      <span role="status">{plainText(notice)}</span>
      {BUTTONS.filter(([action]) => actions.includes(action)).map(([action, label]) => (
        <button key={action} class="secondary" onClick={() => act(action)}>
          {label}
        </button>
      ))}
    </div>
  );
}

/** A notification would lie over the message box, to which the prompt has just returned. */
export function Undone({ header: { undone, actions } }: { header: Header }): VNode | null {
  if (!undone) return null;
  return (
    <div class="banner">
      <Icon name="discard" />
      <span role="status">{plainText(undone)}</span>
      {actions.includes('show-copies') && (
        <button class="secondary" onClick={() => act('show-copies')}>
          Show Copies…
        </button>
      )}
      <IconButton
        icon="close"
        label="Dismiss"
        onClick={() => {
          focusMessageBox();
          act('dismiss-undone');
        }}
      />
    </div>
  );
}

function Fact(props: { icon: string; name: string; value: string | null | undefined; action?: Action }): VNode | null {
  const { icon, name, value, action } = props;
  if (!value) return null;
  const shown = oneLine(value, 400);
  const content = (
    <>
      <Icon name={icon} />
      <span class="unseen">{name}: </span>
      <span class="clipped">{shown}</span>
    </>
  );
  return (
    <li title={`${name}: ${shown}${action ? ' (click to change)' : ''}`}>
      {action ? <button onClick={() => act(action)}>{content}</button> : content}
    </li>
  );
}

/** Transcripts do not say how large the window is. Then only the tokens are shown. */
function ContextFill({ tokens, window }: { tokens: number; window: number | undefined }): VNode {
  if (!window) return <Fact icon="pie-chart" name="Context" value={`${formatCount(tokens)} tokens`} />;
  const share = Math.min(1, tokens / window);
  const percent = Math.round(share * 100);
  return (
    <li title={`Context: ${formatCount(tokens)} of ${formatCount(window)} tokens`}>
      <span class={share < NEARLY_FULL ? 'meter' : 'meter high'} aria-hidden="true">
        <span style={{ width: `${percent}%` }} />
      </span>
      {percent}% context
    </li>
  );
}
