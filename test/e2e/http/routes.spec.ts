import { ROLES, SIGNING_ROLES } from '@palimpsest/domain';
import { verifyLedger } from '@palimpsest/operations';
import { Ajv } from 'ajv';
import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest';
import { AuthGuard } from '../../../apps/server/src/http/auth.guard.js';
import { scratchServer } from '../../support/server.js';
import { slow } from '../../support/tiers.js';
import { ROUTES } from './route-table.js';
import { contractNamed, storyOf } from './story.js';

/** The first two record no result, and the others end the session that could repeat them. */
const UNKEYED = ['/v1/me/totp', '/v1/me/passkeys/challenge', '/v1/me/password', '/v1/sessions/end'];
const SHOWN_ONCE = ['/v1/tokens', '/v1/accounts/{user}/invitations'];

/** These call no command that takes a caller, so the guard's check is the only one. */
const GUARD_ALONE = ['GET /metrics', 'GET /v1/questions'];

let world, outsiders, people, openApi, stop;

async function callersIn(server, scope) {
  const make = (role) => (SIGNING_ROLES.includes(role) ? server.person : server.as)(role, { scope });
  return Object.fromEntries(await Promise.all(ROLES.map(async (role) => [role, await make(role)])));
}

beforeAll(async () => {
  const server = await scratchServer({ cleanUp: (work) => (stop = work) });
  const callers = await callersIn(server, 'default');
  outsiders = await callersIn(server, 'elsewhere');
  people = { inspector: await server.person('inspector'), admin: await server.person('admin') };
  const { app, admin } = callers;
  const story = storyOf(server, app);
  const policies = { unattended: {}, signed: { signatures: ['reviewer'] }, 'one-try': { maxAttempts: 1 } };
  for (const [id, policy] of Object.entries(policies))
    await story.approve(callers['validation-owner'], contractNamed(id, policy));
  const full = `/v1/conversations/${(await story.judged('signed')).conversation}`;
  await app.ok(`${full}/evidence`, { name: 'letter', url: 'https://example.org/letter.pdf' });
  await app.ok(`${full}/actions`, { key: 'k', tool: 'submit', input: {}, authorization: { by: 'policy' } });
  await app.ok('/v1/streams/audit/events', { type: 'opened', data: {} });
  let accounts = 0;
  const account = async (role) =>
    (await admin.ok('/v1/accounts', { username: `account-${++accounts}`, grants: [{ role }] })).username;
  world = { server, callers, app, story, full, account };
  openApi = await server.client().ok('/docs-json');
});
afterAll(() => stop());

/** Holds a body to its schema in the OpenAPI document, which must name every field. */
function expectDocumented(schema, body) {
  const closed = JSON.parse(JSON.stringify(openApi.components), (_key, part) => {
    return part?.type === 'object' && part.properties ? { ...part, additionalProperties: false } : part;
  });
  const validate = new Ajv({ strict: false, validateFormats: false }).compile({
    ...schema,
    components: closed,
  });
  validate(body);
  expect(validate.errors).toBeNull();
}

function expectProblem({ status, headers, body }, expected) {
  expect({ ...body, status }).toMatchObject({
    code: expect.any(String),
    detail: expect.any(String),
    ...expected,
  });
  expect(headers.get('content-type')).toMatch(/^application\/problem\+json/);
}

/**
 * A refusal lists the roles that would do. So if the command, with the guard's check off, gives the same refusal
 * as the guard, then the two and the OpenAPI text agree on every role.
 */
async function expectSameRolesInCommand(route, send) {
  const [method, template] = route.split(' ');
  const { description } = openApi.paths[template][method.toLowerCase()];
  const roles = /Roles: (.*)\.$/.exec(description)?.[1].split(', ') ?? ROLES;
  // People come first, because a route that signs refuses a service before it looks at roles.
  const [, refused] =
    [...Object.entries(people), ...Object.entries(world.callers)].find(([role]) => !roles.includes(role)) ??
    [];
  if (!refused) return;
  const detail = expect.stringContaining(`needs the role ${roles.join(' or ')} in the scope`);
  expectProblem(await send(refused), { status: 403, detail });
  if (GUARD_ALONE.includes(route)) return;
  const skipped = vi.spyOn(AuthGuard.prototype, 'authorize').mockReturnValue();
  try {
    expectProblem(await send(refused), { status: 403, detail });
    // A presumed caller passes the guard a second time, before the refusal is sent.
    expect(skipped).toHaveBeenCalled();
  } finally {
    skipped.mockRestore();
  }
}

function withBadInput(path, body, bad) {
  if (body) return [path, { ...body, ...bad }];
  const url = new URL(path, 'http://localhost');
  for (const [name, value] of Object.entries(bad)) url.searchParams.set(name, value);
  return [url.pathname + url.search];
}

test('the table has a row for each route of the OpenAPI document', () => {
  const documented = Object.entries(openApi.paths).flatMap(([path, methods]) =>
    Object.keys(methods).map((method) => `${method.toUpperCase()} ${path}`),
  );
  expect(Object.keys(ROUTES).sort()).toEqual(documented.sort());
});

describe.each(Object.entries(ROUTES))('%s', (route, row) => {
  test('refuses whom and what it should, and then succeeds as documented, once for each key', async () => {
    const { server, callers } = world;
    const { wrong, elsewhere = 404, bad, open } = row;
    const [method, template] = route.split(' ');
    const [path, body, caller = open ? server.client() : callers[row.as]] = await row.call(world);
    const send = (client, [to, json] = [path, body], headers) => client.send(method, to, json, headers);
    expect(path).toMatch(new RegExp(`^${template.replace(/\{\w+\}/g, '[^/]+')}(\\?|$)`));

    if (!open) expectProblem(await send(server.client()), { status: 401, code: 'token-required' });
    if (wrong) expectProblem(await send(callers[wrong]), { status: 403, code: 'role-required' });
    await expectSameRolesInCommand(route, send);
    if (elsewhere === 'filtered') {
      expect((await send(caller)).text).toContain('"scope":"default"');
      expect(await send(outsiders[row.as])).toMatchObject({
        status: 200,
        text: expect.not.stringContaining('"default"'),
      });
    } else if (elsewhere) expectProblem(await send(outsiders[row.as]), { status: elsewhere });
    for (const change of [bad, (body || bad) && { surprise: 1 }].filter(Boolean)) {
      const reply = await send(caller, withBadInput(path, body, change));
      expectProblem(reply, { status: 400, field: Object.keys(change)[0] });
    }
    if (row.endless) return;

    const keyed = () => send(caller, undefined, { 'idempotency-key': 'once' });
    const reply = await keyed();
    expect(reply.status, reply.text).toBe(row.status ?? (method === 'POST' ? 201 : 200));
    const { requestBody, responses } = openApi.paths[template][method.toLowerCase()];
    if (body) expectDocumented(requestBody.content['application/json'].schema, body);
    const { content } = responses[reply.status];
    const [mediaType] = reply.headers.get('content-type').split(';');
    expect(content).toHaveProperty([mediaType]);
    if (mediaType === 'application/json') expectDocumented(content[mediaType].schema, reply.body);
    if (method !== 'POST' || open || UNKEYED.includes(template)) return;

    const { ledger } = server.workspace;
    const from = await ledger.size();
    const again = await keyed();
    if (SHOWN_ONCE.includes(template)) expectProblem(again, { status: 409, code: 'secret-shown-once' });
    else expect(again.status, again.text).toBe(reply.status);
    for await (const page of ledger.read({ from }))
      expect(page.map(({ envelope }) => envelope.type).filter((type) => type !== 'content.read')).toEqual([]);
  });
});

const ODD_VALUES = [
  'null',
  '""',
  '"\\u0000\\ud83d"',
  '"__proto__"',
  '1e999',
  '9007199254740991',
  '[[]]',
  '[null]',
  '{"__proto__":{"type":1}}',
];

test('no odd value in any field, parameter or path gets a 5xx', { ...slow, timeout: 600_000 }, async () => {
  const failures = [];
  for (const [route, row] of Object.entries(ROUTES)) {
    if (!row.as || row.endless) continue;
    const [method, template] = route.split(' ');
    const [path, body] = await row.call(world);
    if (body?.password) continue;
    const { parameters, requestBody } = openApi.paths[template][method.toLowerCase()];
    const dto = requestBody?.content['application/json'].schema.$ref.split('/').at(-1);
    const requests = ODD_VALUES.flatMap((odd) => [
      [template.replace(/\{\w+\}/, encodeURIComponent(odd)), body],
      ...parameters
        .filter((parameter) => parameter.in === 'query')
        .map(({ name }) => [withBadInput(path, undefined, { [name]: odd })[0], body]),
      ...Object.keys(openApi.components.schemas[dto]?.properties ?? {}).map((name) => [
        path,
        JSON.stringify({ ...body, [name]: 'ODD' }).replace('"ODD"', odd),
      ]),
    ]);
    for (const request of requests) {
      const { status } = await world.callers[row.as].send(method, ...request);
      if (status >= 500) failures.push(request);
    }
  }
  expect(failures).toEqual([]);
});

test('all of that leaves a ledger that verifies, and nothing in the log of failures', async () => {
  expect(await verifyLedger(world.server.folders)).toMatchObject({ findings: [] });
  expect(world.server.logged).toEqual([]);
});
