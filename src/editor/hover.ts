import * as vscode from 'vscode';
import { oneLine } from '../conversation/safe-text';

export type Fact = [name: string, value: string | null | undefined];

/** A tooltip of Markdown paragraphs. */
export function markdown(paragraphs: (string | false)[]): vscode.MarkdownString {
  return new vscode.MarkdownString(paragraphs.filter(Boolean).join('\n\n'));
}

/** A line for each fact that has a value. */
export function factList(facts: Fact[]): string {
  return facts.flatMap(([name, value]) => (value ? `**${name}:** ${literal(value)}` : [])).join('  \n');
}

/** Untrusted text. `appendText` would still let a bare address become a link. */
export function literal(text: string): string {
  return oneLine(text, 400).replace(/[!-/:-@[-`{-~]/g, (character) => `&#${character.charCodeAt(0)};`);
}
