/** Whether the user has a process with this pid. It costs one system call, but cannot tell a later owner of the pid. */
export function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}
