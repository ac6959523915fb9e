import { describe, expect, it } from 'vitest';
import { accessibilityFaults, fill, hasChromium, press, shows, useBrowser } from '../../support/browser.js';
import { scratchWitness, untilWitnesses } from '../../support/witness.js';
import { configuration } from '../http/story.js';
import { consoleServer, signIn } from './world.js';

describe.skipIf(!hasChromium)('the console', () => {
  const open = useBrowser();

  it('shows a witness that is down in the banner, and every witness under Integrity, and holds a packet to a quorum', async () => {
    const all = [await scratchWitness('audit.example'), await scratchWitness('sponsor.example')];
    const server = await consoleServer({ witness: all.map(({ address }) => address), witnessSeconds: 0.2 });
    await all[0].add(server.workspace.ledger.verifierKey);
    await all[1].stop();
    await untilWitnesses(server, 'cosigning', 'unreachable');
    const page = await signIn(await open(server.url), await server.person('reviewer'), '/integrity');
    await shows(page.getByRole('complementary', { name: 'State of the ledger' }), 'Witness unreachable');
    const row = (name) => page.getByRole('row').filter({ hasText: name });
    await shows(row('audit.example'), /\d+ of \d+ events/);
    await shows(row('sponsor.example'), 'It cannot be reached');
    expect(await accessibilityFaults(page)).toEqual([]);

    await (await server.as('app')).ok('/v1/conversations', { id: 'case', configuration });
    const { bytes: buffer } = await (
      await server.as('inspector')
    ).post('/v1/packets', { conversations: ['case'] });
    await page.goto('/verify');
    await fill(page, { "Witnesses' keys": all.map(({ key }) => key).join(' ') });
    await page.locator('[type=file]').setInputFiles({ name: 'p.zip', mimeType: 'application/zip', buffer });
    await shows(page, 'It has no cosignature of sponsor.example');
    await fill(page, { Quorum: '1' });
    await press(page, 'Check it again');
    await shows(page, 'audit.example cosigned the first');
    expect(await accessibilityFaults(page)).toEqual([]);
  });
});
