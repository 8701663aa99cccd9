import '@vscode/codicons/dist/codicon.css';
import './styles/base.css';
import './styles/page.css';
import './styles/entries.css';
import './styles/sent-file.css';
import './styles/markdown.css';
import './styles/composer.css';
import './styles/work.css';
import './styles/needs-you.css';
import { render } from 'preact';
import { App } from './app';
import { post, saveState } from './channel';
import { CardList } from './needs-you/list';

const root = document.getElementById('root');
if (root) {
  const target: unknown = JSON.parse(decodeURIComponent(root.dataset.target ?? 'null'));
  saveState(target);
  render(target ? <App /> : <CardList />, root);
  post({ type: 'ready' });
}
