import { enrolPasskey, originOf, softPasskey } from '../../support/passkey.js';
import { PASSWORD as password } from '../../support/server.js';
import { browserOf, codeOf, CSRF } from './browser.js';

// Rows of ../http/route-table.ts. Those marked `endless` succeed only with a provider, a sample ledger or
// a zip, so the specs beside this file take them further.

const open = { open: true, elsewhere: null };
const newcomer = ({ server }) => server.person('inspector');
const invitation = async ({ callers, account }) =>
  (await callers.admin.ok(`/v1/accounts/${await account('inspector')}/invitations`, {})).secret;
const fromPage = ({ server }) => ({
  send: (method, path, body) => server.client().send(method, path, body, CSRF),
});

export const SIGN_IN_ROUTES = {
  'GET /v1/sign-in': { ...open, call: () => ['/v1/sign-in'] },
  'POST /v1/sign-in': {
    ...open,
    call: (world) => [
      '/v1/sign-in',
      { username: world.callers.reviewer.username, password },
      fromPage(world),
    ],
    bad: { code: 123456 },
  },
  'POST /v1/sign-in/link': {
    ...open,
    endless: true,
    call: () => ['/v1/sign-in/link', { secret: 'none' }],
    bad: { secret: '' },
  },
  'POST /v1/sign-out': {
    ...open,
    call: (world) => ['/v1/sign-out', {}, browserOf(world.server.url)],
  },
  'POST /v1/invitations/inspect': {
    ...open,
    call: async (world) => ['/v1/invitations/inspect', { secret: await invitation(world) }],
    bad: { secret: 1 },
  },
  'POST /v1/invitations/oidc': {
    ...open,
    endless: true,
    call: async (world) => ['/v1/invitations/oidc', { secret: await invitation(world) }],
    bad: { secret: 1 },
  },
  'GET /v1/sign-in/oidc': { ...open, endless: true, call: () => ['/v1/sign-in/oidc'] },
  'GET /v1/sign-in/oidc/callback': { ...open, endless: true, call: () => ['/v1/sign-in/oidc/callback'] },
  'POST /v1/me/reauthentications': {
    elsewhere: null,
    endless: true,
    call: ({ callers }) => [
      '/v1/me/reauthentications',
      { path: '/v1/withdrawals', body: {} },
      callers.reviewer,
    ],
    bad: { body: 'text' },
  },
  'POST /v1/me/totp': {
    elsewhere: null,
    call: async (world) => ['/v1/me/totp', { password }, await newcomer(world)],
    bad: { password: null },
  },
  'POST /v1/me/totp/confirm': {
    elsewhere: null,
    async call(world) {
      const person = await newcomer(world);
      const { enrolment, secret } = await person.ok('/v1/me/totp', { password });
      return ['/v1/me/totp/confirm', { enrolment, code: codeOf(secret, new Date()) }, person];
    },
    bad: { code: 'letters' },
  },
  'POST /v1/sign-in/passkey/challenge': { ...open, call: () => ['/v1/sign-in/passkey/challenge', {}] },
  'POST /v1/sign-in/passkey': {
    ...open,
    async call(world) {
      const { server, callers } = world;
      const confirmer = callers['validation-owner'];
      const passkey = await enrolPasskey(server, await newcomer(world), { confirmer });
      const { ticket, options } = await server.client().ok('/v1/sign-in/passkey/challenge', {});
      return ['/v1/sign-in/passkey', { ticket, response: passkey.get(options) }, fromPage(world)];
    },
    bad: { response: 'text' },
  },
  'POST /v1/me/passkeys/challenge': {
    elsewhere: null,
    call: async (world) => ['/v1/me/passkeys/challenge', { password }, await newcomer(world)],
    bad: { password: 5 },
  },
  'POST /v1/me/passkeys': {
    elsewhere: null,
    async call(world) {
      const person = await newcomer(world);
      const { ticket, options } = await person.ok('/v1/me/passkeys/challenge', { password });
      return [
        '/v1/me/passkeys',
        { ticket, response: softPasskey(originOf(world.server)).create(options) },
        person,
      ];
    },
    bad: { response: {} },
  },
  'POST /v1/accounts/{user}/passkeys/removals': {
    as: 'admin',
    wrong: 'reviewer',
    elsewhere: 403,
    async call(world) {
      const person = await newcomer(world);
      const { id } = await enrolPasskey(world.server, person);
      return [`/v1/accounts/${person.username}/passkeys/removals`, { passkey: id }];
    },
    bad: { passkey: 'first' },
  },
  'POST /v1/packets/verify': {
    as: 'inspector',
    elsewhere: null,
    endless: true,
    call: () => ['/v1/packets/verify'],
    bad: { key: 'half+a+key' },
  },
  'GET /v1/alerts': { as: 'admin', wrong: 'reviewer', elsewhere: null, call: () => ['/v1/alerts'] },
};
