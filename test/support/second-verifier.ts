// Holds the Python verifier to the product's own, on whatever packets a test makes.
import { spawn } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { expect } from 'vitest';
import { findPython } from './python.js';

export const verifierPython = findPython('cryptography', 'build', 'hatchling', 'pip');

/** What only a replay of the rules, a timestamp's check or a graph made again can find. */
const isNotItsJob = ({ code, file, message }) =>
  /contract requires a passkey/.test(message) ||
  ['graph-differs', 'no-authority'].includes(code) ||
  (file === 'data/timestamps.json' && !/^file-(changed|missing)/.test(code));

/** Starting Python takes longer than a small packet's check, so one process runs the command for each line. */
const COMMANDS = `
import contextlib, io, json, sys, traceback
from palimpsest_verify._command import main
for line in sys.stdin:
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        try:
            main(json.loads(line))
        except BaseException:
            print(json.dumps({"crash": traceback.format_exc()}))
    print(json.dumps(json.loads(printed.getvalue())), flush=True)`;

let child;
const waiting = [];

function run(args) {
  if (!child) {
    const env = { ...process.env, PYTHONPATH: 'clients/python-verifier/src' };
    child = spawn(verifierPython, ['-c', COMMANDS], { env, stdio: ['pipe', 'pipe', 'inherit'] });
    createInterface(child.stdout).on('line', (line) => waiting.shift()(JSON.parse(line)));
    // It ends with this process, when its input closes.
    for (const handle of [child, child.stdin, child.stdout]) handle.unref();
  }
  child.stdin.write(`${JSON.stringify(args)}\n`);
  return new Promise((resolve) => waiting.push(resolve));
}

export async function verifyInPython(
  source,
  { key, since, witnesses, quorum, passkeys = [], onlyPasskeys } = {},
) {
  const flags = Object.entries({ key, since, witness: witnesses, quorum })
    .filter(([, value]) => value !== undefined)
    .map(([name, value]) => `--${name}=${value}`)
    .concat(
      passkeys.map((each) => `--passkey=${each}`),
      onlyPasskeys ? '--only-passkeys' : [],
    );
  const folder = mkdtempSync(join(tmpdir(), 'palimpsest-'));
  try {
    const file = typeof source === 'string' ? source : join(folder, 'packet.zip');
    if (file !== source) writeFileSync(file, source);
    const result = await run([file, '--json', ...flags]);
    expect(result.crash).toBeUndefined();
    return result;
  } finally {
    rmSync(folder, { recursive: true });
  }
}

const whoSigned = ({ position, signer, name, trusted }) => ({ position, signer, name, trusted });
const codesOf = (list) => list.map(({ code }) => code);

/** Two parsers give up on random damage at different places, so there the second need only refuse what ours does. */
function isDamageRandom() {
  const { testPath, currentTestName } = expect.getState();
  return /\bfuzz\b/.test(testPath) || /flipped bit/.test(currentTestName);
}

/** Wraps `verifyPacket` so that, in the slow tier, each call also fails unless the Python verifier agrees. */
export const withSecondVerifier = (verifyPacket) => async (source, trust) => {
  const ours = await verifyPacket(source, trust);
  if (!verifierPython) return ours;
  const second = await verifyInPython(source, trust);
  const due = codesOf(ours.findings.filter((finding) => !isNotItsJob(finding)));
  if (ours.ok && !isDamageRandom()) {
    const { trusted, counts, ledger, packet, witnessed } = ours;
    expect(second).toMatchObject({ findings: [], ok: true, trusted, counts, ledger, packet });
    expect(second.signatures.map(whoSigned)).toEqual(ours.signatures.map(whoSigned));
    expect([second.witnessed, codesOf(second.notices)]).toEqual([witnessed, codesOf(ours.notices)]);
  } else if (due.length > 0) {
    expect(second).toMatchObject({ ok: false, trusted: false });
    if (!isDamageRandom()) expect(due, JSON.stringify(second.findings)).toContain(second.findings[0].code);
  }
  return ours;
};
