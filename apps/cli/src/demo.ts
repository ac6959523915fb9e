import { parseContract } from '@palimpsest/checks';
import { readTimeline } from '@palimpsest/gate';
import { sampleLinkSecret } from '@palimpsest/identity';
import { SAMPLE_CASE, runSample, SampleClock } from '@palimpsest/jobs';
import { checkIntegrity, openWorkspace } from '@palimpsest/operations';
import { verifyPacket } from '@palimpsest/packet';
import { Problem } from '@palimpsest/problem';
import { exportPacket, writeFileAtomically } from '@palimpsest/reporting';
import { operator, system } from '@palimpsest/runtime';
import { mkdir, mkdtemp, readdir } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import type { DemoOptions } from './commands/demo.js';
import { EXIT_FOUND, print, printJson } from './output.js';
import { readReadyContract } from './ready-contracts.js';
import { serveUntilStopped } from './serve-until-stopped.js';
import { consoleUrl } from './sign-in-options.js';
import { printTimeline } from './timeline.js';

export async function runDemo(options: DemoOptions, json: boolean): Promise<void> {
  const folder = await demoFolder(options.into);
  const [data, keys, packet] = [join(folder, 'data'), join(folder, 'keys'), join(folder, 'packet.zip')];
  // The history is there for the console's Overview, so a sample that is not served goes without.
  const clock = options.serve ? new SampleClock() : undefined;
  const workspace = await openWorkspace({ data, keys, create: { sample: true }, clock: clock?.now });
  try {
    const contract = parseContract(await readReadyContract('pharmacovigilance-intake'), 'the ready contract');
    const sample = await runSample(workspace, contract, clock);
    const request = { subject: SAMPLE_CASE, purpose: 'Demonstration' };
    const { events } = await writeFileAtomically(packet, {}, (output) =>
      exportPacket(workspace, operator, request, output),
    );
    const key = workspace.ledger.verifierKey;
    const { ok, findings } = await verifyPacket(packet, { key });
    if (!ok) process.exitCode = EXIT_FOUND;
    if (options.serve) await checkIntegrity(workspace, system);
    const announce = async (url?: string): Promise<void> => {
      const home = url && consoleUrl(url);
      const link = home && `${home}/sign-in#link=${sampleLinkSecret(workspace, sample.reviewer.username)}`;
      if (json) return printJson({ url, link, data, keys, packet, key, verified: ok, ...sample });
      printTimeline(await readTimeline(workspace, operator, sample.conversation), workspace.ledger.marks);
      print(
        '',
        `Exported ${events} events to ${packet}.`,
        ...(ok
          ? ['The packet verifies offline against the key.']
          : findings.map(({ message }) => `Failed: ${message}`)),
        '',
        'A second case waits for review. To look around from a terminal:',
        `  export PALIMPSEST_DATA="${data}" PALIMPSEST_KEYS="${keys}"`,
        `  npx --no-install palimpsest review show ${sample.waiting}`,
      );
      if (url)
        print(
          '',
          `Serving at ${url}, with the API at /docs. Ctrl-C stops it.`,
          `Its Overview, at ${home}/overview, shows twelve weeks of invented history.`,
          `An app's token: ${sample.appToken}`,
          '',
          'Open this link to review the waiting case as the sample reviewer:',
          `  ${link}`,
        );
      const { username, password } = sample.reviewer;
      print('', `To sign, or to sign in as ${username}, use the password ${password}`);
    };
    await (options.serve && ok ? serveUntilStopped(workspace, { port: options.port }, announce) : announce());
  } finally {
    await workspace.close();
  }
}

async function demoFolder(into: string | undefined): Promise<string> {
  if (into === undefined) return mkdtemp(join(tmpdir(), 'palimpsest-demo-'));
  await mkdir(into, { recursive: true });
  if ((await readdir(into)).length === 0) return resolve(into);
  throw new Problem(
    'invalid',
    'folder-not-empty',
    `${into} is not empty. Name a new folder, so that sample data stays apart.`,
  );
}
