// verify.html must agree on each packet here: see test/support/verify-in-both.ts.
/** @module-tag slow */
import { databaseOf } from '@palimpsest/database';
import { rotateKey } from '@palimpsest/ledger';
import { adopt, openWorkspace, restore } from '@palimpsest/operations';
import { verifyPacket } from '@palimpsest/packet';
import { gatherCosignatures, readWitnesses } from '@palimpsest/runtime';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { createInterface } from 'node:readline';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { checkSettings } from '../../../apps/server/src/operations/settings.js';
import { Unpacked } from '../../support/packets.js';
import { scratchWitness, untilWitnesses } from '../../support/witness.js';
import { commandsOn, gives } from './commands.js';
import { codes, scene } from './scene.js';

async function witnessed(count = 1) {
  const all = await Promise.all([...'abc'].slice(0, count).map((name) => scratchWitness(`${name}.example`)));
  const s = await scene({ witness: all.map(({ address }) => address), witnessSeconds: 0.1 });
  for (const witness of all) await witness.add(s.key);
  const until = (...states) => untilWitnesses(s.server, ...states);
  await until(...all.map(() => 'cosigning'));
  const trust = { key: s.key, witnesses: all.map(({ key }) => key).join('\n') };
  return { s, all, trust, until };
}

const whileStopped = (work) => async (s) => {
  await s.server.stop();
  await work(s.folders);
  await s.server.start();
};
const DISGUISES = {
  'as it is': () => undefined,
  'after rotate-key': whileStopped(rotateKey),
  'after adopt': whileStopped(adopt),
  'after restore': async (s) => {
    const backup = await s.backUp();
    await s.disaster(() => restore(backup, s.folders));
  },
};
const everyKey = async (s) =>
  (await s.server.workspace.ledger.succession()).keys.map(({ text }) => text).join('\n');
const forget = (s) => databaseOf(s.server.workspace.ledger).deleteFrom('witnesses').execute();

describe('a history that is rewritten and signed with the real key', () => {
  it.each(Object.keys(DISGUISES))('gets no cosignature %s, and its packet fails the quorum', async (name) => {
    const { s, all, trust, until } = await witnessed();
    const { logs } = await all[0].add();
    await s.rewrite();
    await DISGUISES[name](s);
    await forget(s);
    await s.say();
    await until('conflict');
    const packet = await s.packet();
    expect(await packet({ key: s.key })).toMatchObject({ trusted: true });
    for (const key of [s.key, await everyKey(s)])
      expect(codes((await packet({ ...trust, key })).findings)).toEqual(['quorum-not-met']);
    expect((await all[0].add()).logs).toEqual(logs);
    expect(codes((await s.look()).alarms)).toEqual(['witness-conflict']);
  });

  it('is named as such by an earlier cosignature in its packet', async () => {
    const { s, trust } = await witnessed();
    await s.rewrite();
    expect(codes((await (await s.packet())(trust)).findings)).toEqual(['history-rewritten']);
  });

  it("still fails if the witness's keeper is talked into taking the new origin for a new log", async () => {
    const { s, all, trust, until } = await witnessed();
    await s.rewrite();
    await DISGUISES['after adopt'](s);
    await all[0].add(s.server.workspace.ledger.verifierKey);
    await until('cosigning');
    const packet = await s.packet();
    for (const key of [s.key, undefined])
      expect(codes((await packet({ ...trust, key })).findings)).toEqual(['origin-unwitnessed']);
  });
});

describe('an honest ledger', () => {
  it.each(Object.keys(DISGUISES).slice(1))('is still cosigned %s', async (name) => {
    const { s, trust, until } = await witnessed();
    await DISGUISES[name](s);
    await s.say();
    await until('cosigning');
    const result = await (await s.packet())({ ...trust, key: await everyKey(s) });
    expect(result).toMatchObject({ trusted: true, witnessed: [{ witness: 'a.example' }] });
  });

  it('is refused once a restore has lost what was cosigned', async () => {
    const { s, until } = await witnessed();
    const backup = await s.backUp();
    for (let turn = 0; turn < 5; turn++) await s.say();
    await until('cosigning');
    await s.disaster(() => restore(backup, s.folders));
    await until('conflict');
  });

  it("keeps its witnesses from a rehearsal's copy, and from an edit of their table", async () => {
    const { s, until } = await witnessed();
    const copy = { data: s.path('copy'), keys: s.folders.keys };
    await restore(await s.backUp(), copy);
    await adopt(copy);
    await s.server.stop();
    for (const folders of [copy, s.folders]) {
      const { ledger } = await openWorkspace(folders);
      if (folders !== copy)
        await databaseOf(ledger).updateTable('witnesses').set({ url: s.server.url }).execute();
      expect(await readWitnesses(ledger).finally(() => ledger.close())).toEqual([]);
    }
    await s.server.start();
    await until('cosigning');
  });
});

describe('a witness that is down', () => {
  it('shows in the metrics, the log and the monitor, and a smaller quorum does without it', async () => {
    const { s, all, trust, until } = await witnessed(2);
    await all[1].stop();
    await until('cosigning', 'unreachable');
    const metrics = await s.server.client(s.token).ok('/metrics');
    for (const line of ['witnesses 2', 'witnesses_failing 1', 'witnesses_in_conflict 0'])
      expect(metrics).toContain(`\npalimpsest_${line}\n`);
    expect(s.server.logged).toContainEqual(expect.objectContaining({ event: 'witness-failed', witness: 1 }));
    expect(await commandsOn(s).run('monitor', s.server.url, '--once')).toEqual(
      gives(0, 'NOT COSIGNED by b.example'),
    );

    const inspector = await s.server.as('inspector', { expires: '1d' });
    const { bytes } = await inspector.post('/v1/packets', { conversations: ['case'] });
    expect(await verifyPacket(bytes, { ...trust, quorum: 1 })).toMatchObject({
      trusted: true,
      witnessed: [{ witness: 'a.example' }],
    });
    expect((await verifyPacket(bytes, trust)).findings).toMatchObject([
      { code: 'quorum-not-met', message: expect.stringContaining('b.example cosigned only the first') },
    ]);
    await all[1].start();
    await until('cosigning', 'cosigning');
  });

  it('holds up no append, export, other witness or shutdown while it hangs', async () => {
    const { s, all, until } = await witnessed(2);
    await all[1].stop();
    await until('cosigning', 'unreachable');
    const held = [];
    const silent = createServer(({ socket }) => held.push(socket)).listen(all[1].port, '127.0.0.1');
    onTestFinished(() => silent.close().closeAllConnections());
    await vi.waitFor(() => expect(held).toHaveLength(1), { timeout: 20_000 });
    await s.say();
    await until('cosigning', 'unreachable');
    const { ledger } = s.server.workspace;
    const finish = await gatherCosignatures(ledger, await ledger.checkpoint());
    await all[0].stop();
    // With the clock stopped, a wait for the silent witness would outlast the server's own request to it.
    vi.useFakeTimers({ toFake: ['setTimeout'] });
    const finished = finish();
    vi.useRealTimers();
    expect(await finished).toHaveLength(2);
    expect(held[0].destroyed).toBe(false);
    await s.server.stop();
    await s.server.start();
  });
});

describe('an uploaded packet', () => {
  it('is held to the witnesses and the quorum, and the server does not vouch for its own new origin', async () => {
    const { s, all, until } = await witnessed(2);
    await all[1].stop();
    await until('cosigning', 'unreachable');
    const { token } = await s.server.as('inspector', { expires: '1d' });
    async function upload(query) {
      const zip = readFileSync((await s.packet()).file);
      const headers = { 'content-type': 'application/zip' };
      return (await s.server.client(token).post(`/v1/packets/verify?${query}`, zip, headers)).body;
    }
    const both = `witnesses=${all.map(({ key }) => key).join()}`;
    expect(await upload(`${both}&quorum=1`)).toMatchObject({
      trusted: true,
      witnessed: [{ witness: 'a.example' }],
    });
    expect(codes((await upload(both)).findings)).toEqual(['quorum-not-met']);
    for (const [query, field] of [
      ['quorum=1', 'quorum'],
      [`${both}&quorum=3`, 'quorum'],
      [`${both},${all[0].key}`, 'witnesses'],
      [`witnesses=${s.key}`, 'witnesses'],
    ])
      expect(await upload(query)).toMatchObject({ status: 400, field });

    await DISGUISES['after adopt'](s);
    await s.say();
    await until('cosigning', 'unreachable');
    expect(codes((await upload(`${both}&quorum=1`)).findings)).toEqual(['origin-unwitnessed']);
    const keys = (await everyKey(s)).replaceAll('\n', ',');
    expect(await upload(`${both}&quorum=1&key=${keys}`)).toMatchObject({ trusted: true });
  });
});

describe('verify --witness', () => {
  it('counts no cosignature that is false, moved or repeated, though the ledger signs the packet', async () => {
    const { s, trust } = await witnessed(2);
    const { file } = await s.packet();
    const judge = async (change) => {
      const files = await Unpacked.from(readFileSync(file));
      files.edit('data/cosignatures.json', (text) => JSON.stringify(change(JSON.parse(text))));
      return codes(
        (await verifyPacket(await (await files.resign(s.server.workspace.ledger)).zip(), trust)).findings,
      );
    };
    const grown = ({ checkpoint, proof }) => ({
      checkpoint: checkpoint.replace(/\n\d+\n/, '\n999\n'),
      proof,
    });
    expect(await judge((list) => list)).toEqual([]);
    expect(await judge(([a]) => [a, a])).toEqual(['quorum-not-met']);
    expect(await judge(([a, b]) => [a, grown(b)])).toEqual(['cosignature-invalid']);
    expect(await judge(([a, b]) => [a, { ...b, proof: ['AAAA'] }])).toEqual(['history-rewritten']);
    for (const list of [{}, [null], [{ checkpoint: 'text', proof: [] }]])
      expect(await judge(() => list)).toEqual(['file-malformed']);
  });

  it('finds no quorum in a packet of release 0.1.0, and refuses a policy that makes no sense', async () => {
    const [{ key, address }, file] = [await scratchWitness(), 'test/formats/v1/packet.zip'];
    expect(codes((await verifyPacket(file, { witnesses: key })).findings)).toEqual(['quorum-not-met']);
    for (const [trust, message] of [
      [{ quorum: 1 }, '--quorum needs'],
      [{ witnesses: key, quorum: 0 }, '--quorum must be'],
      [{ witnesses: key, quorum: 2 }, '--quorum must be'],
      [{ witnesses: `${key} ${key}` }, 'same key twice'],
      [{ witnesses: '' }, "witness's key is cut short"],
    ])
      await expect(verifyPacket(file, trust)).rejects.toThrow(message);
    for (const witness of [[key], [`${key}@ftp://127.0.0.1`], [address.slice(1)], [address, address]])
      expect(() => checkSettings({ witness })).toThrow('--witness');
  });

  it('passes a packet from the commands that the manual gives', async () => {
    const s = await scene();
    const { run, start } = commandsOn(s);
    async function launch(...args) {
      const child = start(...args, '--port', '0', '--json');
      return { child, ...JSON.parse((await once(createInterface(child.stdout), 'line'))[0]) };
    }
    expect(await run('witness', '--log', s.key)).toEqual(gives(2, '--name is needed'));
    const witness = await launch('witness', '--name', 'witness.example', '--log', s.key);
    writeFileSync(s.path('witness.vkey'), `${witness.key}\n`);
    const server = await launch('serve', '--witness', `${witness.key}@${witness.url}`);
    expect((await run('export', 'case', '-o', 'case.zip')).status).toBe(0);
    const verify = (...args) => run('verify', 'case.zip', '--key', s.key, ...args);
    expect(await verify('--witness', 'witness.vkey', '--quorum', '1')).toEqual(
      gives(0, 'Witness  witness.example cosigned the first'),
    );
    expect(await verify()).toEqual(gives(0, "give their witnesses' keys with --witness"));
    for (const { child } of [server, witness]) {
      child.kill();
      expect((await once(child, 'exit'))[0]).toBe(0);
    }
  });
});
