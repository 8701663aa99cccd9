// Runs the suite in desktop VS Code, on machines that have no code-server.
import { downloadAndUnzipVSCode } from '@vscode/test-electron';
import { displayVariables } from '../../../scripts/start/editor';
import { PROJECT } from '../../support/project';
import { createSandbox } from '../../support/sandbox';
import { bundleSuite } from './bundle';

async function main() {
  // The oldest version that Hailtree supports. The launcher does not find the program of later ones on macOS.
  const vscodeExecutablePath = await downloadAndUnzipVSCode('1.104.0');
  const box = await createSandbox();
  const suite = bundleSuite(box);
  const options = {
    vscodeExecutablePath,
    extensionDevelopmentPath: PROJECT,
    extensionTestsPath: suite.file,
    launchArgs: [`--user-data-dir=${box.folder('data')}`, `--extensions-dir=${box.folder('extensions')}`],
    extensionTestsEnv: { VSCODE_CLI: '1' },
  };
  // runTests passes on the whole environment of its process, so it gets a process in the sandbox.
  const script = `require('@vscode/test-electron').runTests(${JSON.stringify(options)})`;
  await box.spawn(process.execPath, ['-e', script], { cwd: PROJECT, env: displayVariables(), stdio: 'inherit' }).done;
  const passed = suite.passed();
  await box.dispose();
  return passed ? 0 : 1;
}

main().then(process.exit, (error) => {
  console.error(`${error}\nWithout a way to download VS Code, install Chromium and code-server (or micromamba).`);
  process.exit(1);
});
