// The features that add to the world, or copy it. features.bench.ts explains a row.
import Anthropic from '@anthropic-ai/sdk';
import { LISTED_PRICES } from '@palimpsest/claude';
import { audit, Palimpsest } from '@palimpsest/client';
import { Recorder } from '@palimpsest/client/internal';
import { decide, listFacts, openCall, readGaps } from '@palimpsest/gate';
import { importPaths } from '@palimpsest/ingest';
import { migrateLedger } from '@palimpsest/ledger';
import { backUp, DERIVED_TABLES, restore } from '@palimpsest/operations';
import {
  planRun,
  qualify,
  readCard,
  readSuite,
  runChecks,
  ungatedCompactions,
} from '@palimpsest/qualification';
import { proposeErasure, signErasure } from '@palimpsest/retention';
import { operator } from '@palimpsest/runtime';
import { generateX25519Identity, identityToRecipient } from 'age-encryption';
import assert from 'node:assert';
import { randomInt } from 'node:crypto';
import { cpSync, writeFileSync } from 'node:fs';
import { startProxy } from '../../../apps/cli/src/proxy/server.js';
import { directEndpoint, FAITHFUL } from '../../e2e/qualify/model.js';
import { fill, press, shows } from '../../support/browser.js';
import { MODEL, prose, times, turns, writeSuite, writeTranscript } from './content.js';
import { act, compact, LONG, openCase, PASSWORD as password, raw, round } from './world.js';

const reason = 'For the benchmark.';
const newName = () => `PV-${randomInt(1e8, 1e9)}`;
const signing = (user, { id, digest }) => [id, '--digest', digest, '--user', user, '--password-stdin'];

/** The same work as an app does it through the library, and over HTTP. */
const asApp = (work) => ({
  library: (w, input) => work(w, w.library, input),
  HTTP: (w, input) => work(w, w.http, input),
});

async function caseOf(w, contract, length) {
  const name = newName();
  return { name, id: await openCase(w.library, name, contract, length) };
}

async function caseAndFacts(w) {
  const fact = () => ({ subject: newName(), field: 'dose', value: `${randomInt(1, 900)} mg` });
  const [facts, file] = [times(1 + 4 * w.size, fact), w.path('.json')];
  writeFileSync(file, JSON.stringify(facts));
  return { ...(await caseOf(w, 'unattended', 0)), facts, file };
}

async function runSuite(w, file) {
  const endpoint = directEndpoint(FAITHFUL);
  const planned = await planRun(w.workspace, (await readSuite(file)).suite, endpoint.url, {});
  await qualify(w.workspace, planned, endpoint);
  return planned.run.stream;
}
const suiteOf = (w) => writeSuite(w.path('.yaml'), Math.ceil(w.size / 10));

/** Makes one call with a long history. Gives a function that makes the next, and then closes the recorder. */
async function secondCall(w, options, close) {
  const anthropic = new Anthropic({ apiKey: 'none', ...options });
  const messages = turns(1 + 2 * w.size);
  const call = async () => {
    messages.push({ role: 'user', content: prose(3) });
    const { content } = await anthropic.messages.create({ model: MODEL, max_tokens: 1000, messages });
    messages.push({ role: 'assistant', content });
  };
  await call();
  return () => call().then(close);
}

/** The world's one backup for these recipients, and a new home for it with a copy of the keys. */
async function backedUp(w, recipients = []) {
  const [data, keys] = [w.path(), w.path()];
  const { file } = await ((w.backups ??= {})[recipients.join()] ??= backUp(w.workspace, w.path(), {
    recipients,
  }));
  cpSync(w.location.keys, keys, { recursive: true });
  return { file, place: { data, keys }, flags: ['--data', data, '--keys', keys] };
}

async function ageKey(w) {
  const [identity, identityFile] = [await generateX25519Identity(), w.path()];
  writeFileSync(identityFile, identity);
  return { identity, identityFile, recipient: await identityToRecipient(identity) };
}

export const WRITING = {
  backup: {
    grows: true,
    library: (w) => backUp(w.workspace, w.path()),
    CLI: (w) => ['backup', '-o', w.path()],
  },
  restore: {
    grows: true,
    prepare: backedUp,
    library: (_, { file, place }) => restore(file, place, { reason }),
    CLI: (_, { file, flags }) => ['restore', file, '--reason', reason, ...flags],
  },
  'backup, encrypted': {
    grows: true,
    prepare: ageKey,
    library: (w, { recipient }) => backUp(w.workspace, w.path(), { recipients: [recipient] }),
    CLI: (w, { recipient }) => ['backup', '-o', w.path(), '--encrypt-to', recipient],
  },
  'restore, encrypted': {
    grows: true,
    prepare: (w) =>
      (w.ageKey ??= ageKey(w)).then(async (key) => ({ ...key, ...(await backedUp(w, [key.recipient])) })),
    library: (_, { file, place, identity }) => restore(file, place, { reason, identity }),
    CLI: (_, { file, flags, identityFile }) => [
      'restore',
      file,
      '--reason',
      reason,
      '--identity',
      identityFile,
      ...flags,
    ],
  },
  migrate: {
    grows: true,
    async prepare(w) {
      const copy = await backedUp(w);
      await restore(copy.file, copy.place, { reason });
      return copy;
    },
    library: (w, { place }) => migrateLedger(place, { data: w.path() }, { derived: DERIVED_TABLES }),
    CLI: (w, { flags }) => ['migrate', '--to-data', w.path(), ...flags],
  },
  'the gate, once more in a long case': asApp((w, app) => round(w, app, w.id, LONG)),
  'the gate and its screen, on a long snapshot': {
    grows: true,
    prepare: (w) => caseOf(w, 'unattended', 2 * w.size),
    ...asApp((w, app, { id, name }) => compact(w, app, id, name)),
  },
  'an action': asApp((w, app) => act(app, w.id)),
  "an app's event": asApp((_, app) => app.events('audit', { type: 'filed', data: { note: prose(10) } })),
  'load facts': {
    grows: true,
    prepare: caseAndFacts,
    ...asApp((_, app, { id, facts }) => app.facts(id, { facts })),
    CLI: (_, { id, file }) => ['facts', 'load', id, file],
  },
  'list facts': {
    grows: true,
    prepare: (w) => caseAndFacts(w).then(({ id, facts }) => w.library.facts(id, { facts }).then(() => id)),
    library: (w, id) => listFacts(w.workspace, operator, id),
    HTTP: (w, id) => w.as.reviewer(`/v1/conversations/${id}/facts`),
    CLI: (_, id) => ['facts', 'list', id],
    console: (_, id) => [`/conversations/${id}/facts`],
  },
  'sign an approval': {
    async prepare(w) {
      const { id, name } = await caseOf(w, 'signed', 1);
      const view = await compact(w, w.library, id, name);
      return { id: view.id, digest: view.review.digest };
    },
    library: async (w, { id, digest }) =>
      decide(w.workspace, await w.signer('reviewer'), id, { decision: 'approve', reason, digest }),
    HTTP: (w, { id, digest }) =>
      w.as.reviewer(`/v1/compactions/${id}/decisions`, { decision: 'approve', reason, digest, password }),
    CLI: (_, waiting) => ['review', 'approve', ...signing('reviewer', waiting), '--reason', reason],
    console: (_, { id }) => [
      `/compactions/${id}`,
      async (page) => {
        await press(page, 'Approve…');
        await fill(page.getByRole('dialog'), { Reason: reason, 'Your password': password });
        await press(page.getByRole('dialog'), 'Sign');
        await shows(page, /^Approved$/);
      },
    ],
  },
  'client recording, one more call': {
    grows: true,
    prepare(w) {
      const recorder = audit({ url: w.url, token: w.token });
      return secondCall(w, { baseURL: w.claude, middleware: [recorder] }, () => recorder.close());
    },
    library: (_, call) => call(),
  },
  'proxy, one more call': {
    grows: true,
    async prepare(w) {
      const recorder = new Recorder({ ledger: new Palimpsest({ url: w.url, token: w.token }) });
      const proxy = await startProxy(recorder, new URL(w.claude), 0);
      return secondCall(w, { baseURL: proxy.url }, () => proxy.close().then(() => recorder.close()));
    },
    HTTP: (_, call) => call(),
  },
  qualify: {
    grows: true,
    prepare: suiteOf,
    library: runSuite,
    CLI: (w, file) => ['qualify', file, '--base-url', w.claude],
  },
  report: {
    grows: true,
    prepare: async (w) => (w.run ??= await runSuite(w, suiteOf(w))),
    library: (w, run) => readCard(w.workspace, operator, run),
    HTTP: (w, run) => w.as.reviewer(`/v1/runs/${run}/card.html`),
    CLI: (_, run) => ['report', run],
    console: (_, run) => [`/runs/${run}`],
  },
  import: {
    grows: true,
    prepare: (w) => writeTranscript(w.path('.jsonl'), 5000 + 30_000 * w.size, 2000, 50),
    library: (w, file) => importPaths(w.workspace, operator, [file], {}),
    CLI: (_, file) => ['import', file],
  },
  'check an imported summary': {
    grows: true,
    async prepare(w) {
      const file = writeTranscript(w.path('.jsonl'), 2000 * w.size, 2000, Infinity);
      const [{ id }] = (await importPaths(w.workspace, operator, [file], {})).conversations;
      return { id, check: (printed) => assert.doesNotMatch(printed, /Not checked/) };
    },
    async library(w, { id }) {
      const terms = { maxUsd: 1000, prices: LISTED_PRICES, signal: new AbortController().signal };
      const compactions = await ungatedCompactions(w.workspace, [id]);
      for await (const { skipped } of runChecks(w.workspace, compactions, directEndpoint(FAITHFUL), terms))
        if (skipped) throw new Error(skipped);
    },
    CLI: (w, { id }) => ['check', id, '--base-url', w.claude, '--max-usd', 1000],
  },
  'list gaps': {
    grows: true,
    async prepare(w) {
      if (w.gaps) return w.gaps;
      const unanswered = await caseOf(w, 'unattended', 0);
      const request = raw({
        model: MODEL,
        max_tokens: 1000,
        messages: [{ role: 'user', content: prose(3) }],
      });
      for (let call = 0; call < w.size; call++)
        await openCall(w.workspace, operator, unanswered.id, { callId: `${call}`, request });
      return (w.gaps = unanswered);
    },
    library: (w, { id }) => readGaps(w.workspace, operator, id),
    HTTP: (w, { id }) => w.as.reviewer(`/v1/conversations/${id}/gaps`),
    CLI: (_, { name }) => ['ask', 'omissions', name],
    console: (_, { id }) => [`/conversations/${id}`],
  },
  'propose an erasure': {
    grows: true,
    prepare: (w) => caseOf(w, 'unattended', 2 * w.size),
    library: (w, { name }) => proposeErasure(w.workspace, operator, { subjects: [name], reason }),
    HTTP: (w, { name }) => w.as.owner('/v1/erasures', { subjects: [name], reason }),
    CLI: (_, { name }) => ['erase', 'propose', '--subject', name, '--reason', reason],
  },
  'carry out an erasure': {
    grows: true,
    async prepare(w) {
      const { name } = await caseOf(w, 'unattended', 2 * w.size);
      const { id, digest } = await proposeErasure(w.workspace, operator, { subjects: [name], reason });
      await signErasure(w.workspace, await w.signer('second-owner'), id, { digest });
      return { id, digest };
    },
    library: async (w, { id, digest }) => signErasure(w.workspace, await w.signer('owner'), id, { digest }),
    HTTP: (w, { id, digest }) => w.as.owner(`/v1/erasures/${id}/signatures`, { digest, password }),
    CLI: (_, erasure) => ['erase', 'sign', ...signing('owner', erasure)],
  },
};
