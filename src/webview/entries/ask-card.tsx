import type { VNode } from 'preact';
import { memo } from 'preact/compat';
import { useMemo, useRef, useState } from 'preact/hooks';
import { askText, askTitle, askWarning, fieldsText } from '../../conversation/ask-text';
import { type Answer, type Ask, questionsOf, type Settlement } from '../../conversation/asks';
import { diffOf, editOf } from '../../conversation/edits';
import { settlementLabel, toolSubject } from '../../conversation/labels';
import { oneLine, plainText, revealInvisible } from '../../conversation/safe-text';
import { post, useMessages } from '../channel';
import { Icon, IconButton, isComposing } from '../controls';
import { highlight } from '../markdown/highlight';
import { Markdown } from '../markdown/markdown';
import { Diff, DiffCounts } from './diff';
import { FileLink } from './file-link';
import { Fold } from './fold';
import { choicesOf, Questions, type Selection } from './questions';

const ICONS = { permission: 'shield', question: 'question', plan: 'checklist' };

/** An open ask. It never takes the focus, so that a key meant for the message cannot answer it. */
export const AskCard = memo(({ ask }: { ask: Ask }): VNode => {
  const card = useRef<HTMLElement>(null);
  const questions = useMemo(() => (ask.kind === 'question' ? questionsOf(ask.input) : []), [ask]);
  const [selections, setSelections] = useState<Selection[]>(questions.map(() => ({ options: [], other: '' })));
  const [reason, setReason] = useState('');
  const [isSent, setSent] = useState(false);
  const [problem, setProblem] = useState<string>();
  useMessages((message) => {
    if (message.type !== 'answer-failed' || message.id !== ask.id) return;
    setSent(false);
    setProblem(message.problem);
  });

  const choices = choicesOf(questions, selections);
  const isComplete = choices.every((chosen) => chosen.length > 0);
  const answer = (decision: Answer['decision']): void => {
    if (isSent || (decision !== 'deny' && !isComplete)) return;
    const details = decision === 'deny' ? { message: reason.trim() || undefined } : questions.length > 0 && { choices };
    // The card is about to go, and would take the focus with it.
    if (card.current?.contains(document.activeElement)) {
      (document.getElementById('message') ?? card.current.closest<HTMLElement>('.scroller'))?.focus();
    }
    setSent(true);
    post({ type: 'answer', id: ask.id, answer: { decision, ...details } });
  };
  // The second click of a double click could land on the next ask, which appears in the same place.
  const onClick = (decision: Answer['decision']) => (event: MouseEvent) => event.detail < 2 && answer(decision);
  const edit = useMemo(() => editOf(ask.tool, ask.input), [ask]);
  const deny = (
    <button class={ask.defaultToNo ? 'primary' : 'secondary'} disabled={isSent} onClick={onClick('deny')}>
      Deny
    </button>
  );

  return (
    <section ref={card} class="ask" role="group" aria-label={`Needs your answer: ${askTitle(ask)}`}>
      <h2>
        <Icon name={ICONS[ask.kind]} />
        {edit ? (edit.replacesFile ? 'Write the whole file' : 'Edit') : askTitle(ask)}{' '}
        {edit && <FileLink path={edit.file} />}
        {edit && (
          <IconButton
            icon="diff"
            label="Open diff"
            onClick={() => post({ type: 'open-diff', tool: ask.tool, input: ask.input, applied: false })}
          />
        )}
      </h2>
      {questions.length > 0 ? (
        <Questions {...{ questions, selections }} onChange={setSelections} onSubmit={() => answer('allow')} />
      ) : (
        <AskInput ask={ask} />
      )}
      <Warning ask={ask} />
      <div class="buttons">
        {ask.defaultToNo && deny}
        <button
          class={ask.defaultToNo ? 'secondary' : 'primary'}
          disabled={isSent || !isComplete}
          onClick={onClick('allow')}
        >
          {questions.length > 0 ? 'Answer' : 'Allow'}
        </button>
        {ask.rules.length > 0 && (
          <button class="secondary" disabled={isSent} aria-describedby={`rules-${ask.id}`} onClick={onClick('always')}>
            Always allow
          </button>
        )}
        {!ask.defaultToNo && deny}
        <input
          type="text"
          aria-label="Reason for denying"
          placeholder={ask.kind === 'plan' ? 'Deny, and say what to change' : 'Deny, and say what to do instead'}
          value={reason}
          onInput={({ currentTarget }) => setReason(currentTarget.value)}
          onKeyDown={(event) => event.key === 'Enter' && !isComposing(event) && reason.trim() && answer('deny')}
        />
      </div>
      {ask.rules.length > 0 && (
        <p id={`rules-${ask.id}`} class="rules muted">
          Always allow saves {ask.rules.map((rule) => [<code>{revealInvisible(rule)}</code>, ' '])}
          {ask.agent ? `for ${ask.agent}.` : 'for this session only.'}
        </p>
      )}
      {problem && (
        <p class="problem" role="alert">
          {plainText(problem)}
        </p>
      )}
    </section>
  );
});

/** What became of an ask, in one line that unfolds to the request. */
export function SettledAsk({ ask, settlement }: { ask: Ask; settlement: Settlement }): VNode {
  const { choices, message } = settlement;
  const subject = editOf(ask.tool, ask.input)?.file.replace(/^.*[\\/]/, '') ?? toolSubject(ask.input);
  const detail = choices?.map((chosen) => chosen.join(', ')).join('; ') ?? message ?? subject;
  const label = (
    <>
      <Icon name={ICONS[ask.kind]} />
      <span>{settlementLabel(settlement)}</span> <span class="clipped">{detail && `· ${oneLine(detail)}`}</span>
    </>
  );
  return (
    <Fold class="settled muted" label={label}>
      <AskInput ask={ask} />
      <Warning ask={ask} />
    </Fold>
  );
}

/** The whole input. Nothing is cut or hidden behind a scroll bar, and long lines wrap. */
const AskInput = memo(({ ask }: { ask: Ask }): VNode => {
  const { plan, planFilePath, ...besidePlan } = ask.input;
  if (ask.kind === 'plan' && typeof plan === 'string') {
    return (
      <>
        <Markdown text={revealInvisible(plan.replaceAll('\r\n', '\n'))} />
        <Fields fields={besidePlan} />
      </>
    );
  }
  const edit = editOf(ask.tool, ask.input);
  if (edit) {
    const lines = diffOf(edit);
    return (
      <>
        <Diff file={edit.file} lines={lines} />
        {lines.length > 30 && <DiffCounts lines={lines} />}
        <Fields fields={edit.rest} />
      </>
    );
  }
  const { text, language } = askText(ask);
  if (language !== 'bash') return <pre class="input">{text}</pre>;
  const { command, ...besideCommand } = ask.input;
  return (
    <>
      <pre class="input" dangerouslySetInnerHTML={{ __html: highlight(revealInvisible(String(command)), language) }} />
      <Fields fields={besideCommand} />
    </>
  );
});

function Warning({ ask }: { ask: Ask }): VNode | null {
  const warning = askWarning(ask);
  if (!warning) return null;
  return (
    <p class="warning">
      <Icon name="warning" />
      <span>{warning}</span>
    </p>
  );
}

function Fields({ fields }: { fields: Record<string, unknown> }): VNode | null {
  const text = revealInvisible(fieldsText(fields)).replace(/^description: /, '');
  return text ? <p class="fields muted">{text}</p> : null;
}
