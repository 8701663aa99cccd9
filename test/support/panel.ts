// What the panel's tests and its benchmark have in common.
import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { projectDir } from '../../src/claude/config-dir';

/** Starts a session's transcript. `append` takes records with just a type and their message's content. */
export function writeTranscript(box, cwd: string, records: object[], sessionId = randomUUID()) {
  const file = box.write(path.join(projectDir(box.configDir, cwd), `${sessionId}.jsonl`), '');
  let parentUuid = null;
  const line = ({ type, content, ...more }) => {
    const uuid = randomUUID();
    const usage = { input_tokens: 1200, output_tokens: 80 };
    const reply = type === 'assistant' && {
      id: `msg_${uuid}`,
      model: 'claude-opus-5-6',
      stop_reason: 'end_turn',
      usage,
    };
    const common = { parentUuid, uuid, sessionId, cwd, isSidechain: false, timestamp: new Date().toISOString() };
    parentUuid = uuid;
    return `${JSON.stringify({ ...common, type, message: { role: type, content, ...reply }, ...more })}\n`;
  };
  const append = (added) => fs.appendFileSync(file, added.map(line).join(''));
  append(records);
  return { sessionId, file, append };
}

export const asked = (text: string) => ({ type: 'user', content: text });
export const answered = (text: string) => ({ type: 'assistant', content: [{ type: 'text', text }] });

export function called(id: string, name: string, input: object, output = 'ok') {
  return [
    { type: 'assistant', content: [{ type: 'tool_use', id, name, input }] },
    { type: 'user', content: [{ type: 'tool_result', tool_use_id: id, content: output }] },
  ];
}

/** Opens an agent's panel from the palette, and gives its page. */
export async function openAgent(window, name: string) {
  await window.runCommand('Hailtree: Resume Agent');
  await window.pick(name);
  return agentPage(window, name);
}

/** The page of the visible panel, once it shows this agent. */
export async function agentPage(window, name: string) {
  const page = window.webview();
  await page.getByRole('heading', { name, exact: true }).waitFor();
  await page.getByRole('log').waitFor();
  return page;
}

export async function send(page, text: string) {
  const message = page.getByRole('textbox', { name: 'Message' });
  await message.fill(text);
  await message.press('Enter');
}

/** Pastes or drops a file on an element. `content` is in base64, or a number of bytes. */
export function transferFile(locator, type: 'paste' | 'drop', name: string, content: string | number) {
  return locator.evaluate(
    (element, [type, name, content]) => {
      const bytes =
        typeof content === 'number' ? new Uint8Array(content) : Uint8Array.from(atob(content), (c) => c.charCodeAt(0));
      const data = new DataTransfer();
      data.items.add(new File([bytes], name));
      const init = { bubbles: true, cancelable: true, clipboardData: data, dataTransfer: data };
      element.dispatchEvent(type === 'paste' ? new ClipboardEvent(type, init) : new DragEvent(type, init));
    },
    [type, name, content],
  );
}
