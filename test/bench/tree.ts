/** Resolves with the time at which the row with this title first shows the state `word`. */
export async function whenShown(editor, label, word) {
  const pending = await editor.page.evaluateHandle(`({ time: new Promise((resolve) => {
    const observer = new MutationObserver(() => {
      for (const row of document.querySelectorAll('.customview-tree .monaco-list-row')) {
        const [state, title] = row.querySelector('.label-name')?.textContent.split(' · ') ?? [];
        if (title !== ${JSON.stringify(label)} || !state.startsWith(${JSON.stringify(word)})) continue;
        observer.disconnect();
        resolve(Date.now());
      }
    });
    observer.observe(document.querySelector('.part.sidebar'), { subtree: true, childList: true, characterData: true });
  }) })`);
  return () => pending.evaluate(({ time }) => time);
}
