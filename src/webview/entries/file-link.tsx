import type { VNode } from 'preact';
import { useContext } from 'preact/hooks';
import { revealInvisible } from '../../conversation/safe-text';
import { post } from '../channel';
import { Folder } from './context';

/** A path that opens its file. Inside the working folder it is shown from there on. */
export function FileLink({ path, line, label }: { path: string; line?: number; label?: string }): VNode {
  const folder = useContext(Folder);
  const isInside = folder && path.startsWith(folder) && /[\\/]/.test(path.charAt(folder.length));
  return (
    <button
      type="button"
      class="link file"
      title={`Open ${revealInvisible(path)}`}
      onClick={(event) => {
        event.stopPropagation();
        post({ type: 'open-file', path, line });
      }}
    >
      <bdi>{revealInvisible(label ?? (isInside ? path.slice(folder.length + 1) : path))}</bdi>
    </button>
  );
}
