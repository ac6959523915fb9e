import { READERS, ROLES } from '@palimpsest/domain';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { hasChromium, useBrowser } from '../../support/browser.js';
import { configuration } from '../http/story.js';
import { sampleWorld, signIn } from './world.js';

/** Links of one shape differ only in an id or a value. One of each is opened, unless this asks for them all. */
const opensEvery = process.env.PALIMPSEST_CRAWL === 'every';

/** The id of a conversation with nothing in it. Its pages stand for no other's. */
let bare;

function shapeOf(href) {
  const { pathname, searchParams } = new URL(href, 'http://console');
  const kind = href.includes(bare) ? 'bare ' : '';
  return `${kind}${pathname.replace(/_[0-9a-f]{24}[^/]*/g, '')}?${[...searchParams.keys()]}`;
}

/** Runs in the page: goes to an address as a link would, and describes what is shown once it has loaded. */
async function visit(href) {
  const tick = () => new Promise((resolve) => setTimeout(resolve, 5));
  history.pushState(null, '', href);
  do await tick();
  while (document.querySelector('.loading') || window.requestsOpen > 0);
  const texts = (selector) => [...document.querySelectorAll(selector)].map((each) => each.textContent);
  const links = [...document.querySelectorAll('a[href]:not([href^="#"], [download])')].map((link) => {
    const { pathname, search } = new URL(link.getAttribute('href'), location.href);
    // A menu or a tab may lead to a list with nothing in it yet, and a draft asks for its period.
    return { href: pathname + search, names: !link.closest('nav') && pathname !== '/overview/draft' };
  });
  const unfound = texts('main h2').filter((text) => text.includes('not found'));
  const empty = document.querySelector('main tbody tr') ? [] : texts('main .empty strong');
  return { links, refusals: window.refusals.splice(0), empty: [...empty, ...unfound] };
}

function watchRequests() {
  const send = window.fetch;
  Object.assign(window, { requestsOpen: 0, refusals: [] });
  window.fetch = async (path, init) => {
    window.requestsOpen++;
    try {
      const response = await send(path, init);
      if (!response.ok && response.status !== 401) window.refusals.push(`${response.status} for ${path}`);
      return response;
    } finally {
      window.requestsOpen--;
    }
  };
}

/** Follows the links that a person is shown, from their first page on. */
async function crawl(page, client) {
  const faults = [];
  const shapes = new Set();
  const found = new Map([['/', { names: false }]]);
  for (const [href, { names, from }] of found) {
    const fault = (what) => faults.push(`${href}, from ${from}: ${what}`);
    const isNew = !shapes.has(shapeOf(href));
    shapes.add(shapeOf(href));
    if (isNew || opensEvery) {
      const { links, refusals, empty } = await page.evaluate(visit, href);
      for (const what of [...refusals, ...(names ? empty : [])]) fault(what);
      for (const link of links) if (!found.has(link.href)) found.set(link.href, { ...link, from: href });
    } else if (/^\/trail\?first=(\d+)&last=\1$/.test(href)) {
      // Who may see an event depends on the event, so each one is asked for.
      if ((await client.ok(`/v1/review${href}`)).entries.length !== 1) fault('No event matches');
    }
  }
  return { faults, shapes };
}

describe.skipIf(!hasChromium)('the links', () => {
  const open = useBrowser();

  let world;
  let cleanUp;
  beforeAll(async () => {
    world = await sampleWorld({ cleanUp: (work) => (cleanUp = work) });
    const { server, reviewer } = world;
    const elsewhere = await server.as('app', { scope: 'other' });
    ({ stream: bare } = await elsewhere.ok('/v1/conversations', {
      id: 'elsewhere',
      subjects: ['OTHER-1'],
      configuration,
    }));
    await server.client().post('/v1/sessions', { username: reviewer.username, password: 'a wrong password' });
  }, 300_000);
  afterAll(() => cleanUp?.());

  it.for(
    ROLES.flatMap((role) => [
      [role, 'default'],
      [role, '*'],
    ]),
  )(
    'open for the role %s in the scope %s',
    { timeout: opensEvery ? 1_800_000 : 300_000 },
    async ([role, scope]) => {
      const person = await world.server.person(role, { scope });
      const page = await open(world.url);
      await page.addInitScript(watchRequests);
      await signIn(page, { username: (await person.ok('/v1/me')).username });
      const { faults, shapes } = await crawl(page, person);
      expect(faults).toEqual([]);
      const deepest = READERS.includes(role) ? '/conversations/conv/branch?at,message' : '/integrity?';
      expect(shapes).toContain(deepest);
    },
  );
});
