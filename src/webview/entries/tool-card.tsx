import type { VNode } from 'preact';
import { useContext, useEffect, useMemo } from 'preact/hooks';
import { fieldsText, questionText } from '../../conversation/ask-text';
import { diffOf, type Edit, editOf } from '../../conversation/edits';
import { counted } from '../../conversation/labels';
import type { ToolEntry, ToolState } from '../../conversation/reducer';
import { oneLine, plainText, truncate } from '../../conversation/safe-text';
import { isTodoStep, todosOf } from '../../conversation/todos';
import { commandOf, planOf, textAt, toolLabel, toolSubject } from '../../conversation/tools';
import { post } from '../channel';
import { CopyButton, Icon, IconButton } from '../controls';
import { Markdown } from '../markdown/markdown';
import { AskedCalls, FoundEntry, IsLive, TodosAfterSteps } from './context';
import { Diff, DiffCounts } from './diff';
import { FileCard } from './file-card';
import { FileLink } from './file-link';
import { Fold } from './fold';
import { TodoCard } from './todos';

const MAX_INPUT_LENGTH = 20_000;

const STATES: Record<ToolState, { icon: string; label: string }> = {
  running: { icon: 'loading', label: 'Running' },
  background: { icon: 'clock', label: 'In the background' },
  done: { icon: 'check', label: 'Done' },
  failed: { icon: 'close', label: 'Failed' },
  stopped: { icon: 'circle-slash', label: 'Stopped' },
};

/** A tool call in one line that unfolds. `steps` is what a subagent did. */
export function ToolCard({ tool: recorded, steps }: { tool: ToolEntry; steps: VNode }): VNode | null {
  const isLive = useContext(IsLive);
  const asked = useContext(AskedCalls);
  const { name, input, detail } = recorded;
  const edit = useMemo(() => editOf(recorded), [input, recorded.replaced]);
  if (recorded.state === 'running' && asked.has(toolLabel(name, detail))) return null;

  const isUnfinished = recorded.state === 'running' || recorded.state === 'background';
  const tool = isUnfinished && !isLive ? { ...recorded, state: 'stopped' as const } : recorded;
  const todos = todosOf(tool);
  if (todos) return <TodoCard todos={todos} />;
  if (detail.kind === 'send-file' && tool.state === 'done')
    return <FileCard id={tool.id} path={detail.files[0] ?? ''} />;
  if (edit) return <EditCard tool={tool} edit={edit} />;
  if (detail.kind === 'subagent' || tool.children.length > 0) return <SubagentCard tool={tool} steps={steps} />;
  return isTodoStep(tool) ? <TodoStep tool={tool} /> : <PlainCard tool={tool} />;
}

/** A step that has failed, or whose to-do lies before what is loaded, stays a call like any other. */
function TodoStep({ tool }: { tool: ToolEntry }): VNode | null {
  const todos = useContext(TodosAfterSteps).get(tool.id);
  return todos === undefined ? <PlainCard tool={tool} /> : todos && <TodoCard todos={todos} />;
}

function PlainCard({ tool }: { tool: ToolEntry }): VNode {
  const { name, detail } = tool;
  const [file] = detail.files;
  const line = detail.kind === 'read' ? detail.line : undefined;
  return (
    <Fold
      id={tool.id}
      class={`tool ${tool.state}`}
      startsOpen={useContext(FoundEntry) === tool.id}
      label={
        <Label tool={tool} name={oneLine(detail.title ?? name, 60)} subject={file ? undefined : toolSubject(detail)} />
      }
      beside={file && <FileLink path={file} line={line} />}
      preview={tool.state === 'failed' && oneLine(tool.output)}
    >
      <Input tool={tool} />
      {tool.output && <Output text={tool.output.trimEnd()} />}
    </Fold>
  );
}

export function Output({ text, copyLabel = 'Copy output' }: { text: string; copyLabel?: string }): VNode {
  const shown = useMemo(() => plainText(text), [text]);
  return (
    <div class="output">
      <pre>{shown}</pre>
      <CopyButton label={copyLabel} text={shown} />
    </div>
  );
}

function Label({ tool, name, subject }: { tool: ToolEntry; name: string; subject?: string }): VNode {
  const { icon, label } = STATES[tool.state];
  return (
    <>
      <span class="status" role="img" aria-label={label} title={label}>
        <Icon name={icon} spin={tool.state === 'running'} />
      </span>
      <span class="name">{name}</span>{' '}
      {subject && <span class={tool.detail.isSubjectCode ? 'clipped muted mono' : 'clipped muted'}>{subject}</span>}
    </>
  );
}

function Input({ tool }: { tool: ToolEntry }): VNode | null {
  const plan = planOf(tool);
  if (plan !== undefined) return <Markdown text={plan} />;
  const command = commandOf(tool);
  if (command !== undefined) return <Output text={command} copyLabel="Copy command" />;
  const questions = tool.detail.kind === 'question' ? tool.detail.questions : [];
  const text = questions.map(questionText).join('\n\n') || fieldsText(tool.input);
  return text ? <Output text={truncate(text, MAX_INPUT_LENGTH)} copyLabel="Copy input" /> : null;
}

function EditCard({ tool, edit }: { tool: ToolEntry; edit: Edit }): VNode {
  const lines = useMemo(() => diffOf(edit), [edit]);
  const { name, input, detail, state } = tool;
  const isPlanDraft = detail.kind === 'edit' && detail.isPlanDraft;
  const openDiff = (): void =>
    post({ type: 'open-diff', tool: name, input, replaced: tool.replaced, applied: state === 'done' });
  return (
    <Fold
      // A change that was not made should not look like one that was.
      key={state === 'failed'}
      id={tool.id}
      class={`tool ${state}`}
      startsOpen={state !== 'failed' && !isPlanDraft}
      label={<Label tool={tool} name={edit.replacesFile ? 'Write' : 'Edit'} />}
      beside={[
        <FileLink path={edit.file} />,
        <DiffCounts lines={lines} />,
        <IconButton icon="diff" label="Open diff" onClick={openDiff} />,
      ]}
      preview={state === 'failed' && oneLine(tool.output)}
    >
      <Diff file={edit.file} lines={lines} short />
      {state === 'failed' && <Output text={tool.output.trimEnd()} />}
    </Fold>
  );
}

function SubagentCard({ tool, steps }: { tool: ToolEntry; steps: VNode }): VNode {
  const { detail, children, state } = tool;
  const calls = children.filter((child) => child.type === 'tool');
  const latest = state === 'running' || state === 'background' ? calls.at(-1) : undefined;
  const name = detail.kind === 'subagent' && detail.role ? `${oneLine(detail.role, 40)} subagent` : 'Subagent';
  return (
    <Fold
      class={`tool subagent ${state}`}
      label={<Label tool={tool} name={name} subject={toolSubject(detail)} />}
      beside={calls.length > 0 && <span class="counts muted">{counted(calls.length, 'call')}</span>}
      preview={latest ? toolLabel(latest.name, latest.detail) : state === 'failed' && oneLine(tool.output)}
    >
      <SubagentWork tool={tool} steps={steps} />
    </Fold>
  );
}

function SubagentWork({ tool, steps }: { tool: ToolEntry; steps: VNode }): VNode {
  const { id, subagentId, input, detail, children, output } = tool;
  const task = detail.kind === 'subagent' ? textAt(input, detail.task) : undefined;
  // In a transcript a subagent has a file of its own, which is read only now.
  useEffect(() => {
    if (children.length === 0) post({ type: 'load-subagent', id, subagentId });
  }, [subagentId]);
  const last = children.at(-1);
  const isReported = last?.type === 'text' && output.includes(last.text.trim().slice(0, 100));
  return (
    <>
      {task !== undefined && <Output text={task} copyLabel="Copy task" />}
      {steps}
      {output && !isReported && <Markdown text={tool.output.trimEnd()} />}
    </>
  );
}
