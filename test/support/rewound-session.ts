// Transcripts with rewinds in them, laid out as the real CLI does, together with what is left of the conversation.
import fc from 'fast-check';

export class RewoundSession {
  readonly records = [];
  /** What a reader should show. Every text is unique, and none is part of another. */
  said: string[] = [];
  readonly everSaid: string[] = [];
  private tip = null;
  private turns: { parent: string | null; said: number }[] = [];
  private rewound: string[] | undefined;

  /** `calls` run in parallel, and their results come in the other order. */
  turn(calls = 0) {
    this.showRewind();
    this.turns.push({ parent: this.tip, said: this.said.length });
    this.user(this.say('Q'), { turnPosition: { turnIndex: this.turns.length } });
    this.aside();
    const ids = Array.from({ length: calls }, (_, n) => `call-${this.records.length}-${n}`);
    const parents = ids.map((id) => this.assistant({ type: 'tool_use', id, name: 'Bash', input: {} }, 'tool_use'));
    for (const id of ids.reverse()) {
      this.tip = parents.pop();
      this.user([{ tool_use_id: id, type: 'tool_result', content: 'x'.repeat(9000) }]);
    }
    this.assistant({ type: 'text', text: this.say('A') }, 'end_turn');
    this.add({ type: 'system', subtype: 'turn_duration' });
    return this;
  }

  /** A terminal writes nothing until the next prompt. A hosted CLI notes the rewind at once. */
  rewind(turns: number, { noted = false } = {}) {
    const [first] = this.turns.splice(-turns);
    if (!first) return this;
    this.tip = first.parent;
    this.rewound = this.said.slice(0, first.said);
    if (noted) {
      this.records.push({ type: 'last-prompt', leafUuid: this.tip, explicit: true, rewound: true });
      this.showRewind();
    }
    return this;
  }

  aside() {
    this.add({ attachment: { type: 'date', text: 'x'.repeat(1500) }, type: 'attachment' });
    return this;
  }

  command() {
    // After a rewind to the very start, only the next prompt tells it from a broken chain.
    if (this.turns.length === 0 && this.everSaid.length > 0) return this;
    this.add({ type: 'system', subtype: 'local_command', content: '<local-command-stdout>Set</local-command-stdout>' });
    this.showRewind();
    return this;
  }

  compact() {
    if (this.turns.length === 0) return this;
    this.showRewind();
    this.add({ parentUuid: null, logicalParentUuid: this.tip, type: 'system', subtype: 'compact_boundary' });
    this.user('This session is being continued', { isCompactSummary: true });
    return this;
  }

  private showRewind() {
    this.said = this.rewound ?? this.said;
    this.rewound = undefined;
  }

  private say(who: string) {
    const text = `${who}${this.everSaid.length}.`;
    this.said.push(text);
    this.everSaid.push(text);
    return text;
  }

  private user(content, fields = {}) {
    this.add({ type: 'user', message: { role: 'user', content }, ...fields });
  }

  private assistant(block, stop_reason) {
    const usage = { input_tokens: 1, output_tokens: block.type === 'text' ? 1 : 0 };
    const message = { model: 'claude-test', id: `m${this.everSaid.length}`, content: [block], stop_reason, usage };
    return this.add({ message, type: 'assistant' });
  }

  private add(fields) {
    const uuid = `record-${this.records.length}`;
    this.records.push({ parentUuid: this.tip, ...fields, uuid });
    return (this.tip = uuid);
  }
}

const step = fc.oneof(
  { weight: 4, arbitrary: fc.nat(3).map((calls) => (session) => session.turn(calls)) },
  {
    weight: 2,
    arbitrary: fc.tuple(fc.integer({ min: 1, max: 3 }), fc.boolean()).map(
      ([turns, noted]) =>
        (session) =>
          session.rewind(turns, { noted }),
    ),
  },
  fc.constantFrom('aside', 'command', 'compact').map((name) => (session) => session[name]()),
);

/** What to do to a new session, step by step. */
export const anySteps = fc.array(step, { minLength: 1, maxLength: 14, size: 'max' });
