import '@vscode/codicons/dist/codicon.css';
import '../styles/base.css';
import '../styles/entries.css';
import '../styles/markdown.css';
import '../styles/composer.css';
import '../styles/needs-you.css';
import { render } from 'preact';
import { post } from '../channel';
import { CardList } from './list';

const root = document.getElementById('root');
if (root) {
  render(<CardList />, root);
  post({ type: 'ready' });
}
