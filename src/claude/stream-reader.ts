import { asArray, asNumber, asObject, asString, isObject, type JsonObject } from '../base/json';
import type { ConversationEvent, NoticeKind } from '../conversation/events';
import { oneLine } from '../conversation/safe-text';
import {
  assistantBlockEvent,
  commandOutputEvents,
  compactionEvents,
  contextEvents,
  noticeEvents,
  retryText,
  toolResultEvent,
  toolResultEvents,
} from './block-events';
import { isSessionId } from './config-dir';
import { isElicitation } from './elicitation';
import { type LimitFigure, limitFiguresIn } from './limit-figures';
import { serversIn } from './mcp-servers';
import { modelChosenIn } from './models';
import { OWN_SERVER } from './own-tool-names';
import { isAskRequest } from './permission';
import { classifyUserRecord, contentBlocks, modelOf, textsOf, tokensOf } from './records';
import { retraction, ShownBlocks } from './shown-blocks';
import { type Spend, SpendMeter } from './spend-meter';
import { type Failure, turnFailure, type UsageLimit, usageLimitOf } from './turn-failures';

/** What a frame of the CLI's stream means to its host. */
export type Signal =
  | { type: 'events'; events: ConversationEvent[] }
  /** A turn begins, prompted or not. */
  | { type: 'turn'; sessionId: string; model?: string }
  /** A person has typed `/model` and this name. */
  | { type: 'model-chosen'; model: string }
  | { type: 'permission'; requestId: string; request: JsonObject; fromSubagent: boolean }
  /** An MCP message for Hailtree's own server. */
  | { type: 'own-server'; requestId: string; message: JsonObject }
  | { type: 'limit-figures'; figures: LimitFigure[] }
  | { type: 'request-withdrawn' | 'request-unsupported'; requestId: string }
  /** The model gets a message: in the running turn, or else in one that begins. */
  | { type: 'message-taken'; uuid: string }
  /** A message was taken back before its turn began, so no result follows. */
  | { type: 'message-cancelled'; uuid: string }
  | { type: 'background-tasks'; count: number }
  /** The API has refused the key twice in a row. The CLI would go on trying for minutes. */
  | { type: 'key-refused' }
  | { type: 'cleared' }
  | TurnResult
  | { type: 'unknown'; kind: string };

export interface TurnResult extends Spend {
  type: 'result';
  /** Whether a message had a part in the turn. Otherwise the end of a background task started it. */
  prompted: boolean;
  aborted: boolean;
  failure?: Failure;
  usageLimit?: UsageLimit;
  text?: string;
}

/** Known, and of no use to Hailtree. */
const IGNORED = new Set([
  'keep_alive',
  'tool_progress',
  'tool_use_summary',
  'auth_status',
  'prompt_suggestion',
  'active_goal',
  ...[
    'thinking_tokens',
    'permission_denied',
    'session_state_changed',
    'commands_changed',
    'notification',
    'model_refusal_no_fallback',
    'task_started',
    'task_progress',
    'task_updated',
    'hook_started',
    'hook_progress',
    'hook_response',
  ].map((subtype) => `system/${subtype}`),
]);

/** Turns the frames of one CLI process into signals. It takes no field for granted. */
export class StreamReader {
  readonly spend = new SpendMeter();
  private messageId = '';
  /** The block that is being streamed. Its `assistant` frame has to get the id that its deltas had. */
  private openBlock: string | undefined;
  private readonly blocks = new ShownBlocks();
  /** The notice of a compaction under way, whose place the outcome takes. */
  private compactionId: string | undefined;
  private model: string | undefined;
  private apiError: string | undefined;
  private usageLimit: UsageLimit | undefined;
  private readonly serverProblems = new Set<string>();
  private hasPrompt = false;
  private refusals = 0;
  private notices = 0;

  /** `scope` keeps the ids of this process's notices apart from those of the next one. */
  constructor(private readonly scope: string) {}

  read(frame: JsonObject): Signal[] {
    return [...shown(this.blocks.retractNamedIn(frame)), ...this.signalsIn(frame)];
  }

  private signalsIn(frame: JsonObject): Signal[] {
    const requestId = asString(frame.request_id) ?? '';
    const kind = frame.type === 'system' ? `system/${asString(frame.subtype)}` : (asString(frame.type) ?? 'unreadable');
    switch (kind) {
      case 'stream_event':
        if (frame.parent_tool_use_id) return [];
        return shown(
          frame.abandoned_blocks ? this.blocks.retractUnfinished() : this.streamed(asObject(frame.event) ?? {}),
        );
      case 'assistant': {
        const signals = shown(withParent(this.assistant(frame), frame));
        const model = frame.local_command_run
          ? modelChosenIn(frame, textsOf(contentBlocks(frame)).join(''))
          : undefined;
        return model ? [...signals, { type: 'model-chosen', model }] : signals;
      }
      case 'user':
        return shown(withParent(this.user(frame), frame));
      case 'result':
        return this.result(frame);
      case 'control_request': {
        const request = asObject(frame.request) ?? {};
        if (request.subtype === 'mcp_message' && request.server_name === OWN_SERVER)
          return [{ type: 'own-server', requestId, message: asObject(request.message) ?? {} }];
        if (!isAskRequest(request)) return [{ type: 'request-unsupported', requestId }];
        // A form does not say whose call it belongs to, so any may be a subagent's.
        const fromSubagent = request.agent_id !== undefined || isElicitation(request);
        return [{ type: 'permission', requestId, request, fromSubagent }];
      }
      case 'control_cancel_request':
        return [{ type: 'request-withdrawn', requestId }];
      case 'command_lifecycle': {
        this.hasPrompt ||= frame.state === 'started';
        const uuid = asString(frame.command_uuid);
        if (uuid && frame.state === 'started') return [{ type: 'message-taken', uuid }];
        return uuid && frame.state === 'cancelled' ? [{ type: 'message-cancelled', uuid }] : [];
      }
      case 'conversation_reset':
        return [{ type: 'cleared' }];
      case 'rate_limit_event': {
        this.usageLimit = usageLimitOf(frame);
        const figures = limitFiguresIn(frame);
        return figures.length > 0 ? [{ type: 'limit-figures', figures }] : [];
      }
      case 'system/init': {
        const sessionId = asString(frame.session_id) ?? '';
        this.model = asString(frame.model);
        if (!isSessionId(sessionId)) return [];
        return [{ type: 'turn', sessionId, model: this.model }, ...shown(this.serverNotices(frame))];
      }
      case 'system/background_tasks_changed': {
        const tasks = asArray(frame.tasks).filter((task) => asObject(task)?.ambient !== true);
        return [{ type: 'background-tasks', count: tasks.length }];
      }
      case 'system/api_retry': {
        const { error_status: status, error, attempt, max_retries: most, retry_delay_ms: delayMs } = frame;
        const signals = shown(this.notice('retry', retryText({ status, error, attempt, most, delayMs })));
        // After the first refusal the CLI may renew its token.
        this.refusals = status === 401 ? this.refusals + 1 : 0;
        return this.refusals > 1 ? [...signals, { type: 'key-refused' }] : signals;
      }
      default: {
        const events = this.system(kind, frame);
        return events ? shown(events) : [{ type: 'unknown', kind: oneLine(kind, 60) }];
      }
    }
  }

  private streamed(event: JsonObject): ConversationEvent[] {
    const id = `${this.messageId}:${asNumber(event.index) ?? 0}`;
    switch (event.type) {
      case 'message_start': {
        const message = asObject(event.message);
        const usage = tokensOf(message?.usage);
        this.messageId = asString(message?.id) ?? this.nextId();
        this.openBlock = undefined;
        this.refusals = 0;
        this.spend.count({ ...usage, output: 0 });
        return [
          ...this.blocks.retractUnfinished(),
          { type: 'context', model: modelOf(event), tokens: usage.input + usage.cacheCreation + usage.cacheRead },
        ];
      }
      case 'message_delta':
        this.spend.count({ ...tokensOf(undefined), output: tokensOf(event.usage).output });
        return [];
      case 'content_block_start':
        this.openBlock = id;
        return [];
      case 'content_block_delta': {
        const delta = asObject(event.delta);
        const block = delta?.type === 'thinking_delta' ? 'thinking' : 'text';
        const text = asString(delta?.[block]);
        if (text) this.blocks.begin(id);
        return text ? [{ type: 'delta', id, block, text }] : [];
      }
      default:
        return [];
    }
  }

  private assistant(frame: JsonObject): ConversationEvent[] {
    // The result repeats an API error's text, and the run's end shows it.
    if (frame.error && !frame.parent_tool_use_id) {
      this.apiError = asString(frame.error);
      return [];
    }
    const blocks = contentBlocks(frame);
    const wasStreamed = blocks.length === 1 && asObject(frame.message)?.id === this.messageId;
    const id = asString(frame.uuid) ?? this.nextId();
    const events = blocks.flatMap(
      (block, index) => assistantBlockEvent(block, (wasStreamed && this.openBlock) || `${id}:${index}`) ?? [],
    );
    if (frame.parent_tool_use_id) return events;
    this.blocks.finish(id, events);
    // After a stream has failed, the CLI may ask again without one.
    return wasStreamed ? events : [...this.blocks.retractUnfinished(), ...events, ...contextEvents(frame)];
  }

  private user(frame: JsonObject): ConversationEvent[] {
    const record = classifyUserRecord(frame);
    if (record.kind === 'local-output') return commandOutputEvents(this.nextId(), record.text);
    return record.kind === 'tool-result' ? toolResultEvents(frame) : [];
  }

  /** Undefined for a kind that this version does not know. */
  private system(kind: string, frame: JsonObject): ConversationEvent[] | undefined {
    switch (kind) {
      case 'system/status':
        if (frame.status !== 'compacting' || this.compactionId) return [];
        this.compactionId = this.nextId();
        return noticeEvents(this.compactionId, 'compaction', 'Compacting the conversation…');
      case 'system/compact_boundary': {
        const { pre_tokens: before, post_tokens: after } = asObject(frame.compact_metadata) ?? {};
        const id = this.compactionId ?? this.nextId();
        this.compactionId = undefined;
        return compactionEvents(id, before, after);
      }
      case 'system/task_notification': {
        const id = asString(frame.tool_use_id);
        return id ? [toolResultEvent(id, asString(frame.summary) ?? '', frame.status === 'failed')] : [];
      }
      case 'system/model_fallback':
      case 'system/model_refusal_fallback':
      case 'system/informational':
      case 'system/local_command_output':
        return this.notice('info', asString(frame.content) ?? '');
      default:
        return IGNORED.has(kind) ? [] : undefined;
    }
  }

  private result(frame: JsonObject): Signal[] {
    const aborted = asString(frame.terminal_reason)?.startsWith('aborted') === true;
    const succeeded = frame.subtype === 'success' && frame.is_error !== true;
    const usageLimit = this.apiError === 'rate_limit' ? this.usageLimit : undefined;
    const result: TurnResult = {
      type: 'result',
      ...this.spend.settle(frame),
      prompted: this.hasPrompt || !isObject(frame.origin),
      aborted,
      failure: succeeded || aborted ? undefined : turnFailure(frame, this.apiError, usageLimit),
      usageLimit,
      text: succeeded ? asString(frame.result) : undefined,
    };
    const unfinished = retraction(this.compactionId ? [this.compactionId] : []);
    this.blocks.clear();
    this.compactionId = undefined;
    this.apiError = undefined;
    this.hasPrompt = false;
    this.refusals = 0;
    const window = asNumber(asObject(asObject(frame.modelUsage)?.[this.model ?? ''])?.contextWindow);
    return [...shown(window ? [...unfinished, { type: 'context', window }] : unfinished), result];
  }

  /** Each once in the life of the process. */
  private serverNotices({ mcp_servers: list }: JsonObject): ConversationEvent[] {
    return serversIn(list).flatMap(({ problem }) => {
      if (!problem || this.serverProblems.has(problem)) return [];
      this.serverProblems.add(problem);
      return this.notice('info', `${problem} The doctor can say more.`);
    });
  }

  private notice(kind: NoticeKind, text: string): ConversationEvent[] {
    return noticeEvents(this.nextId(), kind, text);
  }

  private nextId(): string {
    return `${this.scope}:${++this.notices}`;
  }
}

function shown(events: ConversationEvent[]): Signal[] {
  return events.length > 0 ? [{ type: 'events', events }] : [];
}

function withParent(events: ConversationEvent[], frame: JsonObject): ConversationEvent[] {
  const parent = asString(frame.parent_tool_use_id);
  return parent ? events.map((event) => ({ ...event, parent })) : events;
}
