import type { VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { formatBytes } from '../../conversation/labels';
import { oneLine } from '../../conversation/safe-text';
import { post, useMessages } from '../channel';
import { Icon, IconButton } from '../controls';
import type { ToPage } from '../messages';
import { FileLink } from './file-link';

/** A file that the agent has sent with the call `id`. */
export function FileCard({ id, path }: { id: string; path: string }): VNode {
  const [file, setFile] = useState<Extract<ToPage, { type: 'sent-file' }>>();
  const [isBroken, setBroken] = useState(false);
  useMessages((message) => message.type === 'sent-file' && message.id === id && setFile(message));
  useEffect(() => post({ type: 'load-sent-file', id }), [id]);
  const { bytes, image, problem } = file ?? {};
  return (
    <figure class="sent-file" aria-label="A file for you">
      <figcaption>
        <Icon name={image ? 'file-media' : 'file'} />
        <FileLink path={path} />
        {bytes !== undefined && <span class="muted">{formatBytes(bytes)}</span>}
        {bytes !== undefined && (
          <IconButton
            icon="desktop-download"
            label="Save a copy…"
            onClick={() => post({ type: 'save-sent-file', id })}
          />
        )}
      </figcaption>
      {image && !isBroken && <img src={image} alt={oneLine(path)} onError={() => setBroken(true)} />}
      {(problem ?? isBroken) && (
        <p class="muted">{problem ? oneLine(problem) : 'It is not the image that its name says.'}</p>
      )}
    </figure>
  );
}
