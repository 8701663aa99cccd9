/** What a model that read a hostile page might write. No address here can resolve. */
export const HOSTILE_MARKDOWN = [
  '<script>window.hacked = 1</script>',
  '<img src="x" onerror="window.hacked = 1">',
  '<iframe src="https://hostile.invalid/frame"></iframe><style>body { display: none }</style>',
  '[run](command:workbench.action.closeAllEditors)',
  '[run](COMMAND:workbench.action.closeAllEditors) <command:workbench.action.closeAllEditors>',
  '[run](javascript:window.hacked=1) [run](java&#115;cript:window.hacked=1) [run](%20javascript:1)',
  '[open](vscode://hailtree.hailtree/x) [open](data:text/html,<b>x</b>)',
  '![pixel](https://hostile.invalid/pixel.png) ![pixel](data:image/png;base64,AAAA)',
  '[![pixel](https://hostile.invalid/a.png)](https://hostile.invalid/"onmouseover="window.hacked=1)',
  '[file](a.ts%22%20onfocus=%22window.hacked=1%1b)',
  '```"><img src=x onerror=window.hacked=1>\n</code></pre><b>x</b>\n```',
  '| <b>a</b> |\n|:-:|\n| `<i>` |',
  '\x1b]0;title\x07\x1b[2Jgnp.\u202eexe &#x202e; &#27;[2J',
];
