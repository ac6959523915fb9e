import { auditLog } from '@palimpsest/ledger';
import { describe, expect, it, onTestFinished } from 'vitest';
import { parseStoreUrl } from '../../libs/store/src/store-url.js';
import { appendOf, collect, keyed, numbered } from '../support/appends.js';
import { scratchPostgres } from '../support/postgres-schemas.js';
import { hasPostgres } from '../support/postgres.js';
import { scratchFolders, scratchLedger } from '../support/scratch-ledger.js';
import { slow } from '../support/tiers.js';
import { kurrent, kurrentDouble, skipMissingStores } from './stores.js';

async function opened(suffix = '') {
  const options = await kurrent.place();
  options.store += suffix;
  const double = await kurrentDouble();
  onTestFinished(() => void Object.assign(double, { down: false, faults: [] }));
  return {
    options,
    double,
    held: double.eventsOf(parseStoreUrl(options.store).stream),
    ledger: await scratchLedger(options),
  };
}

async function expectHandedOver({ ledger, held }) {
  await ledger.append(appendOf('a', numbered(3500)));
  expect(held.map(({ data }) => data).join('\n')).toBe(
    (await collect(ledger.readBytes())).map(({ envelope }) => envelope).join('\n'),
  );
  expect(held.reduce((bytes, { data }) => bytes + data.length, 0)).toBeGreaterThan(1024 * 1024);
  await ledger.checkpoint();
  expect(await ledger.sql.all('SELECT position FROM log_events WHERE octet_length(envelope) > 0')).toEqual(
    [],
  );
  expect(await auditLog(ledger)).toMatchObject({ size: 3501, findings: [] });
}

skipMissingStores();

describe('KurrentDB, as a double', slow, () => {
  it('holds an append of over 1 MiB before it is acknowledged, and alone after a checkpoint', async () => {
    await expectHandedOver(await opened());
  });

  it.skipIf(!hasPostgres)('does the same with PostgreSQL beside it', async () => {
    await expectHandedOver(await opened(`&sql=${await scratchPostgres()}`));
  });

  it.each(['', '&nodePreference=follower', '&nodePreference=random'])(
    'reads what it wrote when its URL names a follower that lags (%s)',
    async (preference) => {
      const [options, { url, followerUrl }] = [await kurrent.place(), await kurrentDouble()];
      options.store = options.store.replace(url, followerUrl + preference);
      const ledger = await scratchLedger(options);
      await ledger.append(appendOf('a', numbered(5)));
      await ledger.checkpoint();
      expect(await auditLog(await scratchLedger(options))).toMatchObject({ size: 6, findings: [] });
    },
  );

  it.each(['before', 'after'])(
    'records an append once when the call fails %s it is stored',
    async (fault) => {
      const { ledger, double, held } = await opened();
      double.faults = [fault];
      expect(await ledger.append(appendOf('a'))).toMatchObject({ position: 1 });
      expect([double.faults.length, held.length]).toEqual([0, 2]);
    },
  );

  it('says that the outcome is unknown when it stays away, and another process then completes the append', async () => {
    const { options, ledger, double, held } = await opened();
    await ledger.append(appendOf('a'));
    double.down = true;
    await expect(ledger.append(appendOf('a', ['1'], keyed('k')))).rejects.toMatchObject({
      kind: 'unavailable',
      code: 'outcome-unknown',
    });
    double.down = false;
    const other = await scratchLedger(options);
    expect(await other.append(appendOf('a', ['1'], keyed('k')))).toMatchObject({
      position: 2,
      replayed: true,
    });
    expect(held).toHaveLength(3);
  });

  it.each([
    [
      'an edited envelope',
      (held) => (held[2].data = Buffer.from(`${held[2].data}`.replace('operator', 'intruder'))),
      'envelope-altered',
      2,
    ],
    ['a lost end', (held) => held.splice(3), 'rolled-back', 3],
  ])('finds %s in the stream', async (_, edit, code, position) => {
    const { options, ledger, held } = await opened();
    await ledger.append(appendOf('a', numbered(5)));
    await ledger.close();
    edit(held);
    const reopened = await scratchLedger(options);
    expect((await auditLog(reopened)).findings).toMatchObject([{ code, position }]);
    await expect(collect(reopened.readStream('a'))).rejects.toMatchObject({ kind: 'integrity' });
  });

  it("adds nothing after another program's event", async () => {
    const { options, ledger, held } = await opened();
    await ledger.close();
    held.push({ ...held[0], data: Buffer.from('{}') });
    const reopened = await scratchLedger(options);
    await expect(reopened.append(appendOf('a'))).rejects.toMatchObject({ kind: 'integrity' });
    expect([await reopened.size(), held.length]).toEqual([1, 2]);
    expect((await auditLog(reopened)).findings).toMatchObject([{ code: 'event-added', position: 1 }]);
  });

  it('starts no second ledger in a stream whose SQL is elsewhere', async () => {
    const { options } = await opened();
    await expect(scratchLedger({ ...options, data: scratchFolders().data })).rejects.toMatchObject({
      code: 'stream-taken',
    });
  });
});
