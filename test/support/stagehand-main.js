// Runs inside the extension host: see stagehand.ts.
const fs = require('node:fs');
const path = require('node:path');
const vscode = require('vscode');

const { executeCommand, registerCommand } = vscode.commands;

/** Takes away what a test has left in the window. */
async function tidy() {
  delete performance.now;
  await executeCommand('workbench.action.closeQuickOpen');
  for (const document of vscode.workspace.textDocuments.filter(({ isDirty }) => isDirty)) {
    await vscode.window.showTextDocument(document);
    await executeCommand('workbench.action.revertAndCloseActiveEditor');
  }
  await executeCommand('workbench.action.closeAllGroups');
  if (vscode.window.terminals.length > 0) await executeCommand('workbench.action.terminal.killAll');
  await executeCommand('hailtree.markAllRead');
  await executeCommand('hailtree.refreshHistory');
  await executeCommand('notifications.clearAll');
}

/** No time passes for any extension until the window is tidied. */
function stopClock() {
  const now = performance.now();
  performance.now = () => now;
}

/** Sets `http.proxy` to the text of ~/.proxy. It is a setting of the user, whose file the window does not watch. */
function setProxy() {
  const address = fs.readFileSync(path.join(process.env.HOME, '.proxy'), 'utf8');
  return vscode.workspace.getConfiguration('http').update('proxy', address || undefined, true);
}

exports.activate = () => {
  for (const [name, work] of Object.entries({ tidy, stopClock, setProxy })) {
    registerCommand(`stagehand.${name}`, async () => {
      await work();
      fs.writeFileSync(path.join(process.env.HOME, '.stagehand'), '');
    });
  }
};
