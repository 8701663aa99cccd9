import type { VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { exceededLimit } from '../../conversation/limits';
import { oneLine } from '../../conversation/safe-text';
import { post } from '../channel';
import { Icon, IconButton } from '../controls';
import type { Draft } from '../messages';

export function Attachments({ files, onRemove }: { files: Draft['files']; onRemove: (path: string) => void }): VNode {
  return (
    <ul class="chips" aria-label="Attachments" hidden={files.length === 0}>
      {files.map(({ name, path, thumbnail }) => (
        <li key={path} class="chip">
          {thumbnail ? <img src={thumbnail} alt="" /> : <Icon name="file" />}
          <span class="clipped">{oneLine(name)}</span>
          <IconButton icon="close" label={`Remove ${oneLine(name)}`} onClick={() => onRemove(path)} />
        </li>
      ))}
    </ul>
  );
}

/** Hands pasted or dropped files to the editor, which keeps them with the draft. Returns why it did not, if so. */
export async function attachFiles(files: File[]): Promise<string | undefined> {
  const sizes = files.map(({ name, size }) => ({ name, bytes: size }));
  let problem = exceededLimit(0, sizes);
  for (const file of problem ? [] : files) {
    try {
      post({ type: 'attach-bytes', name: file.name, bytes: new Uint8Array(await file.arrayBuffer()) });
    } catch {
      problem = `${file.name} cannot be read. If it is a folder, attach its files or name it with @.`;
    }
  }
  return problem;
}

/** Takes files that are dropped anywhere on the page. Returns whether some are being dragged over it. */
export function useDrop(onProblem: (problem: string | undefined) => void): boolean {
  const [isOver, setOver] = useState(false);
  useEffect(() => {
    const hasFiles = (data: DataTransfer | null): data is DataTransfer =>
      !!data?.types.some((type) => type === 'Files' || type.endsWith('uri-list'));
    const take = (event: DragEvent): void => {
      const { type, dataTransfer: data } = event;
      if (!hasFiles(data)) return;
      // VS Code would otherwise open the file in place of the panel.
      event.preventDefault();
      event.stopPropagation();
      setOver(type === 'dragleave' ? event.relatedTarget !== null : type !== 'drop');
      if (type !== 'drop') return;
      // The Explorer and editor tabs give addresses, and only VS Code's own type holds more than the first.
      const uris = data.getData('application/vnd.code.uri-list') || data.getData('text/uri-list');
      if (data.files.length > 0) void attachFiles([...data.files]).then(onProblem);
      else post({ type: 'attach-uris', uris: uris.split(/\r?\n/).filter((line) => /^[^#]/.test(line)) });
    };
    const types = ['dragenter', 'dragover', 'dragleave', 'drop'] as const;
    for (const type of types) document.addEventListener(type, take, true);
    return () => types.forEach((type) => document.removeEventListener(type, take, true));
  }, []);
  return isOver;
}
