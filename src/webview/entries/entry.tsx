import type { VNode } from 'preact';
import { memo } from 'preact/compat';
import { useContext, useErrorBoundary, useState } from 'preact/hooks';
import type { NoticeKind, RunSummary } from '../../conversation/events';
import { attachedName, runFigures } from '../../conversation/labels';
import type { Entry } from '../../conversation/reducer';
import { oneLine, plainText } from '../../conversation/safe-text';
import { act, post } from '../channel';
import { CopyButton, Icon, IconButton } from '../controls';
import { Markdown } from '../markdown/markdown';
import { SettledAsk } from './ask-card';
import { CanUndo, FoundEntry, LastRunEnd } from './context';
import { FileLink } from './file-link';
import { Fold } from './fold';
import { Output, ToolCard } from './tool-card';

/** Laying out some megabytes of an answer would freeze the page. */
const MAX_DRAWN_LENGTH = 1_000_000;

export function EntryList({ entries }: { entries: readonly Entry[] }): VNode {
  return (
    <>
      {entries.map((entry) => (
        <EntryView key={`${entry.type} ${entry.id}`} entry={entry} />
      ))}
    </>
  );
}

const EntryView = memo(({ entry }: { entry: Entry }): VNode | null => {
  const [error] = useErrorBoundary() as [unknown, unknown];
  if (error) return <Notice kind="error" text="This part of the conversation cannot be shown." />;
  switch (entry.type) {
    case 'prompt':
      return <Prompt {...entry} />;
    case 'text':
      return (
        <article class="answer" aria-label="Answer" aria-busy={entry.streaming} data-id={entry.id}>
          <Markdown text={entry.text.slice(0, MAX_DRAWN_LENGTH)} />
          {entry.text.length > MAX_DRAWN_LENGTH && (
            <Notice kind="info" text="The rest is too long to draw. Copy as Markdown takes all of it." />
          )}
          {!entry.streaming && <CopyButton label="Copy as Markdown" text={plainText(entry.text)} />}
        </article>
      );
    case 'thinking': {
      const label = [<Icon name="lightbulb" />, entry.streaming ? 'Thinking…' : 'Thinking'];
      return (
        <Fold class="thinking" label={label}>
          <Markdown text={entry.text} />
        </Fold>
      );
    }
    case 'tool':
      return <ToolCard tool={entry} steps={<Steps entries={entry.children} />} />;
    case 'notice':
      return <Notice {...entry} />;
    case 'ask':
      // Open asks are drawn at the end of the conversation, where they cannot scroll out of sight.
      return entry.settlement && <SettledAsk ask={entry.ask} settlement={entry.settlement} />;
    case 'run-end':
      return <RunEnd run={entry.run} />;
  }
});

/** A subagent's prompt is not the user's. */
function Steps({ entries }: { entries: readonly Entry[] }): VNode {
  return (
    <CanUndo.Provider value={false}>
      <EntryList entries={entries} />
    </CanUndo.Provider>
  );
}

const PROMPT_START = /^(?:.{0,150}\n?){0,14}/;

function Prompt({ id, text, attachments, at }: Extract<Entry, { type: 'prompt' }>): VNode {
  // A search may have found the words in the part that would be cut off.
  const [isWhole, setWhole] = useState(useContext(FoundEntry) === id);
  const start = PROMPT_START.exec(text)?.[0] ?? text;
  const isCut = !isWhole && text.length > start.length + 100;
  return (
    <article class="prompt" data-id={id} title={at && new Date(at).toLocaleString()}>
      <h2 class="unseen">You wrote</h2>
      <div class="text">{plainText(isCut ? `${start.trimEnd()}…` : text)}</div>
      {isCut && (
        <button class="link unfolds" onClick={() => setWhole(true)}>
          Show all
        </button>
      )}
      {attachments.length > 0 && (
        <ul class="chips" aria-label="Attachments">
          {attachments.map((name) => (
            <li class="chip">
              <Icon name="attach" />
              {/[\\/]/.test(name) ? <FileLink path={name} label={attachedName(name)} /> : oneLine(name)}
            </li>
          ))}
        </ul>
      )}
      {useContext(CanUndo) && (
        <IconButton icon="discard" label="Undo from here" onClick={() => post({ type: 'undo-from', from: id })} />
      )}
    </article>
  );
}

const NOTICE_ICONS: Record<NoticeKind, string> = {
  retry: 'sync',
  compaction: 'fold',
  error: 'error',
  interrupt: 'debug-stop',
  command: 'terminal',
  info: 'info',
};

function Notice({ kind, text }: { kind: NoticeKind; text: string }): VNode {
  if (kind === 'command') return <Output text={text} />;
  // The odd parts stood between backticks.
  const parts = plainText(text).split(/`([^`\n]+)`/);
  return (
    <div class={`notice ${kind}`}>
      <Icon name={NOTICE_ICONS[kind]} />
      <span>{parts.map((part, index) => (index % 2 === 1 ? <code>{part}</code> : part))}</span>
    </div>
  );
}

const RUN_OUTCOMES: Partial<Record<RunSummary['status'], string>> = {
  stopped: 'Stopped',
  failed: 'Failed',
  interrupted: 'Interrupted',
};

function RunEnd({ run }: { run: RunSummary }): VNode {
  const canUndo = useContext(CanUndo);
  const isLast = useContext(LastRunEnd) === run.runId;
  return (
    <>
      {run.error && <Notice kind={run.status === 'stopped' || run.continuedBy ? 'info' : 'error'} text={run.error} />}
      <div class="run-end muted">
        <span>
          {[run.continuedBy ? 'Paused' : RUN_OUTCOMES[run.status], runFigures(run)].filter(Boolean).join(' · ')}
        </span>
        {canUndo && isLast && (
          <button class="link" onClick={() => act('undo')}>
            Undo last turn
          </button>
        )}
      </div>
    </>
  );
}
