import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

/** A module for `--import`, which makes a process say at its exit what it used. */
export const REPORT_USAGE =
  "data:text/javascript,process.on('exit',()=>console.error('usage',JSON.stringify(process.resourceUsage())))";

/** Reads the last report, since the process's own children end before it. */
export function usageIn(stderr: string) {
  const { maxRSS, userCPUTime, systemCPUTime } = JSON.parse(
    [...stderr.matchAll(/usage (\{.*\})/g)].at(-1)![1],
  );
  return { cpuSeconds: (userCPUTime + systemCPUTime) / 1e6, megabytes: Math.round((maxRSS * 1024) / 1e6) };
}

export async function inScratchFolder<T>(work: (folder: string) => Promise<T> | T): Promise<T> {
  const folder = mkdtempSync(join(tmpdir(), 'palimpsest-bench-'));
  try {
    return await work(folder);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

/** Runs node to its end, and gives its wall time. */
export function timeNode(args: string[], env = process.env) {
  const began = performance.now();
  const { status, stdout, stderr } = spawnSync(process.execPath, args, {
    env,
    encoding: 'utf8',
    maxBuffer: 2 ** 30,
  });
  if (status !== 0) throw new Error(`node ${args.join(' ')} exited ${status}: ${stderr}`);
  return { seconds: (performance.now() - began) / 1000, stdout, stderr };
}

export const ledgerIn = (folder: string) => ({
  ...process.env,
  PALIMPSEST_DATA: join(folder, 'data'),
  PALIMPSEST_KEYS: join(folder, 'keys'),
});

/** Runs the built command on the folder's ledger, and gives its wall time, its CPU time and its peak memory. */
export function measureCommand(folder: string, ...args: string[]) {
  const result = timeNode(['--import', REPORT_USAGE, 'dist/palimpsest.js', ...args], ledgerIn(folder));
  return { ...result, ...usageIn(result.stderr) };
}
