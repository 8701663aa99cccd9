import * as vscode from 'vscode';
import { Disposables } from '../../base/disposable';
import { errorMessage } from '../../base/errors';
import { outageText } from '../../client/machine-labels';
import { settlementLabel } from '../../conversation/labels';
import { type FromPage, fromPageSchema, type ToPage } from '../../webview/messages';
import type { Card } from '../../webview/needs-you/messages';
import type { Host } from '../host';
import type { DiffDocuments } from '../panel/diff-documents';
import { openFile } from '../panel/open-file';
import { pageHtml } from '../panel/page-html';
import { act, answer, reply } from './actions';
import { leftoverCard } from './cards';
import { CardDrafts } from './drafts';
import { CardFeed } from './feed';
import type { LastWord } from './last-word';

const SILENT_RUNNER = 'The runner does not answer. What you send waits until it does.';

/** The editor's half of Needs You. While the view is hidden it has no page, no listener of sessions and no timer. */
export class NeedsYouView extends Disposables {
  private readonly drafts: CardDrafts;
  private readonly lastWords = new Map<string, Promise<LastWord | undefined>>();
  /** What is under way: a reply by its draft, which outlasts a card, and all else by its card. */
  private readonly busy = new Set<string>();
  private feed: CardFeed | undefined;
  private waiting: { cards: Card[]; isAll: boolean } | undefined;
  /** What the page has. It is undefined until the page is ready. */
  private posted: string | undefined;
  private cwd: string | undefined;

  constructor(
    private readonly host: Host,
    private readonly view: vscode.WebviewView,
    private readonly diffs: DiffDocuments,
  ) {
    super();
    const { webview } = view;
    const dist = vscode.Uri.joinPath(host.context.extensionUri, 'dist');
    webview.options = { enableScripts: true, enableForms: false, localResourceRoots: [dist] };
    webview.html = pageHtml(null, webview.cspSource, webview.asWebviewUri(dist).toString());
    this.drafts = this.add(new CardDrafts(host));

    this.add(webview.onDidReceiveMessage((message) => void this.receive(message)));
    this.add(view.onDidChangeVisibility(() => this.followVisibility()));
    this.add(view.onDidDispose(() => this.dispose()));
    this.defer(() => this.feed?.dispose());
    this.followVisibility();
  }

  /** The cards are read while VS Code loads the page. */
  private followVisibility(): void {
    this.feed?.dispose();
    this.feed = this.waiting = undefined;
    if (!this.view.visible) return void (this.posted = this.view.description = undefined);
    const { host, busy } = this;
    this.feed = new CardFeed(host, this.lastWords, (cards, isAll) => {
      this.waiting = { cards, isAll };
      this.draw();
    });
    this.feed.add(
      host.runner.on('ask/settled', ({ ask: { id }, settlement }) => {
        if (!busy.has(id)) this.post({ type: 'card-done', id, outcome: settlementLabel(settlement), isOwn: false });
      }),
    );
  }

  private draw(): void {
    const { waiting } = this;
    if (!waiting || this.posted === undefined) return;
    const cards = waiting.isAll ? [...waiting.cards, ...this.leftovers(waiting.cards)] : waiting.cards;
    const { isRunnerSilent, sessionsProblem, machines } = this.host;
    const outages = machines.value.filter(({ problem }) => problem).map(outageText);
    const problem =
      [isRunnerSilent.value ? SILENT_RUNNER : sessionsProblem.value, ...outages].filter(Boolean).join(' ') || undefined;
    const message = { type: 'cards', cards, problem } as const;
    // Most of them can be out of sight.
    this.view.description = waiting.isAll && cards.length > 0 ? String(cards.length) : undefined;
    const json = JSON.stringify(message);
    if (json !== this.posted) this.post(message);
    this.posted = json;
  }

  /** The cards for text whose own card has gone. A draft with no text goes with its card. */
  private leftovers(waiting: Card[]): Card[] {
    const { drafts, host } = this;
    const cards: Card[] = [];
    for (const [draftId, draft] of drafts.byId) {
      const isInUse =
        waiting.some(({ replyId }) => replyId === draftId) || host.asks.value.some(({ id }) => id === draftId);
      if (isInUse || (draftId === draft.cardId && this.busy.has(draftId))) continue;
      if (draft.text.trim()) cards.push(leftoverCard(draftId, draft));
      else drafts.set(draftId, undefined);
    }
    return cards.filter(({ id }) => !waiting.some((card) => card.id === id));
  }

  private post(message: ToPage): void {
    if (this.posted !== undefined && !this.isDisposed) void this.view.webview.postMessage(message);
  }

  private async receive(unchecked: unknown): Promise<void> {
    const message = fromPageSchema.safeParse(unchecked).data;
    if (!message) return this.host.log.warn('Ignored a malformed message from Needs You');
    await this.handle(message).catch((error: unknown) => this.host.showError(error));
  }

  private async handle(message: FromPage): Promise<unknown> {
    const { host, drafts } = this;
    switch (message.type) {
      case 'ready':
        this.posted = '';
        this.post({ type: 'card-drafts', drafts: Object.fromEntries(drafts.byId), sending: [...this.busy] });
        return this.draw();
      case 'cards-painted':
        return this.feed?.giveAll();
      case 'card-draft':
        drafts.set(message.draftId, message.draft);
        return this.draw();
      case 'card-focus':
        return (this.cwd = message.cwd ?? undefined);
      case 'card-action':
        return this.carryOut(message.id, undefined, () => act(host, message.id, message.owner, message.action));
      case 'answer': {
        // A reason does not go with an approval, nor an answer with a denial. What stays behind is kept.
        const { text = '', inputs } = drafts.byId.get(message.id) ?? {};
        const reason = inputs?.reason ?? '';
        const isAllSent = message.answer.decision === 'deny' ? text === reason : !reason.trim();
        return this.carryOut(message.id, isAllSent ? message.id : undefined, () =>
          answer(host, message.id, message.answer),
        );
      }
      case 'card-reply':
        return this.carryOut(message.id, message.replyId, () => reply(host, message.owner, message.text));
      case 'copy':
        return vscode.env.clipboard.writeText(message.text);
      case 'open-file':
        return openFile(message, this.cwd, vscode.ViewColumn.Active);
      case 'open-diff':
        return this.diffs.show(message, this.cwd, vscode.ViewColumn.Active);
      default:
        return undefined;
    }
  }

  /** The draft `sentDraft` is kept until `work` has succeeded. */
  private async carryOut(
    id: string,
    sentDraft: string | undefined,
    work: () => Promise<string | undefined>,
  ): Promise<void> {
    // A page that was loaded meanwhile offers the same again.
    const task = sentDraft ?? id;
    if (this.busy.has(task)) return;
    this.busy.add(task);
    try {
      const outcome = await work();
      if (sentDraft) this.drafts.set(sentDraft, undefined);
      if (outcome) this.post({ type: 'card-done', id, outcome, isOwn: true, sentDraft });
    } catch (error) {
      if (this.posted === undefined) throw error;
      this.post({ type: 'answer-failed', id: task, problem: errorMessage(error) });
    } finally {
      this.busy.delete(task);
      this.feed?.update();
    }
  }
}
