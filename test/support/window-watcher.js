/* global window, document, MutationObserver */
// Runs inside the window: see window-trail.ts.
if (window === window.top) {
  const PARTS = {
    'quick input': '.quick-input-widget:not([style*="display: none"])',
    menu: '.context-view.monaco-menu-container:not([style*="display: none"]), .shadow-root-host',
    dialog: '.monaco-dialog-box',
    toast: '.notification-toast .notification-list-item-message',
    tab: '.tab.active',
    webview: 'iframe.webview',
  };
  const describe = (name, element) => {
    if (name === 'quick input') return element.querySelector('.quick-input-box input')?.ariaLabel;
    if (name === 'menu') return (element.shadowRoot ?? element).querySelector('.monaco-menu') && 'open';
    return name === 'webview' ? element.className : element.textContent;
  };
  const shown = {};
  new MutationObserver(() => {
    for (const [name, selector] of Object.entries(PARTS)) {
      const now = [...document.querySelectorAll(selector)].flatMap((each) => describe(name, each) || []).join(' | ');
      if (now !== (shown[name] ?? '')) window.noteInTrail(`${name}: ${now || 'none'}`);
      shown[name] = now;
    }
  }).observe(document, { subtree: true, childList: true, attributeFilter: ['style', 'class'] });

  const noteFocus = () => {
    const { tagName, className, ariaLabel } = document.activeElement;
    window.noteInTrail(`focus: ${tagName.toLowerCase()} ${ariaLabel ?? className}`);
  };
  document.addEventListener('focusin', noteFocus);
  window.addEventListener('blur', noteFocus);
}
