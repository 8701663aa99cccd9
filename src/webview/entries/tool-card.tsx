import type { VNode } from 'preact';
import { useContext, useEffect, useMemo } from 'preact/hooks';
import { askText, fieldsText } from '../../conversation/ask-text';
import { askKindOf } from '../../conversation/asks';
import { diffOf, type Edit, editOf } from '../../conversation/edits';
import { counted, toolLabel, toolSubject } from '../../conversation/labels';
import type { ToolEntry, ToolState } from '../../conversation/reducer';
import { oneLine, plainText, truncate } from '../../conversation/safe-text';
import { todosOf } from '../../conversation/todos';
import { post } from '../channel';
import { CopyButton, Icon, IconButton } from '../controls';
import { Markdown } from '../markdown/markdown';
import { AskedCalls, IsLive } from './context';
import { Diff, DiffCounts } from './diff';
import { FileLink } from './file-link';
import { Fold } from './fold';
import { TodoCard } from './todos';

const MAX_INPUT_LENGTH = 20_000;
/** Claude Code writes a plan here, and then puts it to the user in a card of its own. */
const PLAN_FILE = /[\\/]\.claude[^\\/]*[\\/]plans[\\/][^\\/]+\.md$/;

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
  const { name, input } = recorded;
  const edit = useMemo(() => editOf(name, input), [input]);
  if (recorded.state === 'running' && asked.has(toolLabel(name, input))) return null;

  const isUnfinished = recorded.state === 'running' || recorded.state === 'background';
  const tool = isUnfinished && !isLive ? { ...recorded, state: 'stopped' as const } : recorded;
  const todos = todosOf(tool);
  if (todos) return <TodoCard todos={todos} />;
  if (edit) return <EditCard tool={tool} edit={edit} />;
  if (name === 'Agent' || name === 'Task' || tool.children.length > 0)
    return <SubagentCard tool={tool} steps={steps} />;

  const file = [input.file_path, input.notebook_path].find((value) => typeof value === 'string');
  const line = Number.isInteger(input.offset) && Number(input.offset) > 0 ? Number(input.offset) : undefined;
  return (
    <Fold
      class={`tool ${tool.state}`}
      label={<Label tool={tool} name={displayName(name)} subject={file ? undefined : toolSubject(input)} />}
      beside={file && <FileLink path={file} line={line} />}
      preview={tool.state === 'failed' && oneLine(outputOf(tool))}
    >
      <Input tool={tool} />
      {tool.output && <Output text={outputOf(tool)} />}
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
      {subject && <span class={'command' in tool.input ? 'clipped muted mono' : 'clipped muted'}>{subject}</span>}
    </>
  );
}

function Input({ tool: { name, input } }: { tool: ToolEntry }): VNode | null {
  const kind = askKindOf(name);
  if (kind === 'plan' && typeof input.plan === 'string') return <Markdown text={input.plan} />;
  const { command } = input;
  if (name === 'Bash' && typeof command === 'string') return <Output text={command} copyLabel="Copy command" />;
  const text = kind === 'question' ? askText({ kind, tool: name, input }).text : fieldsText(input);
  return text ? <Output text={truncate(text, MAX_INPUT_LENGTH)} copyLabel="Copy input" /> : null;
}

function EditCard({ tool, edit }: { tool: ToolEntry; edit: Edit }): VNode {
  const lines = useMemo(() => diffOf(edit), [edit]);
  const { name, input, state } = tool;
  const openDiff = (): void => post({ type: 'open-diff', tool: name, input, applied: state === 'done' });
  return (
    <Fold
      // A change that was not made should not look like one that was.
      key={state === 'failed'}
      class={`tool ${state}`}
      startsOpen={state !== 'failed' && !PLAN_FILE.test(edit.file)}
      label={<Label tool={tool} name={edit.replacesFile ? 'Write' : 'Edit'} />}
      beside={[
        <FileLink path={edit.file} />,
        <DiffCounts lines={lines} />,
        <IconButton icon="diff" label="Open diff" onClick={openDiff} />,
      ]}
      preview={state === 'failed' && oneLine(outputOf(tool))}
    >
      <Diff file={edit.file} lines={lines} short />
      {state === 'failed' && <Output text={outputOf(tool)} />}
    </Fold>
  );
}

function SubagentCard({ tool, steps }: { tool: ToolEntry; steps: VNode }): VNode {
  const { input, children, state } = tool;
  const calls = children.filter((child) => child.type === 'tool');
  const latest = state === 'running' || state === 'background' ? calls.at(-1) : undefined;
  const kind = typeof input.subagent_type === 'string' && input.subagent_type !== 'general-purpose';
  const name = kind ? `${oneLine(String(input.subagent_type), 40)} subagent` : 'Subagent';
  return (
    <Fold
      class={`tool subagent ${state}`}
      label={<Label tool={tool} name={name} subject={toolSubject(input)} />}
      beside={calls.length > 0 && <span class="counts muted">{counted(calls.length, 'call')}</span>}
      preview={latest ? toolLabel(latest.name, latest.input) : state === 'failed' && oneLine(outputOf(tool))}
    >
      <SubagentWork tool={tool} steps={steps} />
    </Fold>
  );
}

function SubagentWork({ tool, steps }: { tool: ToolEntry; steps: VNode }): VNode {
  const { id, subagentId, input, children, output } = tool;
  // In a transcript a subagent has a file of its own, which is read only now.
  useEffect(() => {
    if (children.length === 0) post({ type: 'load-subagent', id, subagentId });
  }, [subagentId]);
  const last = children.at(-1);
  const isReported = last?.type === 'text' && output.includes(last.text.trim().slice(0, 100));
  return (
    <>
      {typeof input.prompt === 'string' && <Output text={input.prompt} copyLabel="Copy task" />}
      {steps}
      {output && !isReported && <Markdown text={outputOf(tool)} />}
    </>
  );
}

/** `mcp__github__create_issue` is `github: create_issue`. */
function displayName(name: string): string {
  if (name === 'AskUserQuestion') return 'Question';
  return name === 'ExitPlanMode' ? 'Plan' : oneLine(name.replace(/^mcp__(.+?)__/, '$1: '), 60);
}

/** Without the tags that are meant for the model. */
function outputOf({ output }: ToolEntry): string {
  return output.replace(/<\/?tool_use_error>|<system-reminder>[^]*?<\/system-reminder>/g, '').trimEnd();
}
