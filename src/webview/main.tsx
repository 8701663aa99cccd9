import '@vscode/codicons/dist/codicon.css';
import './styles/base.css';
import './styles/page.css';
import './styles/entries.css';
import './styles/markdown.css';
import './styles/composer.css';
import { render } from 'preact';
import { App } from './app';
import { post, saveState } from './channel';

const root = document.getElementById('root');
if (root) {
  saveState(JSON.parse(decodeURIComponent(root.dataset.target ?? 'null')));
  render(<App />, root);
  post({ type: 'ready' });
}
