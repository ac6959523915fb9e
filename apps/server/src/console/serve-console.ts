import fastifyStatic from '@fastify/static';
import { readOfflineVerifier } from '@palimpsest/operations';
import { Problem } from '@palimpsest/problem';
import type { FastifyInstance, FastifyReply } from 'fastify';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

/** The build puts the console beside the bundled server. */
const BUILT = fileURLToPath(new URL('console', import.meta.url));

const POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "img-src 'self' data:",
  "connect-src 'self'",
  "form-action 'self'",
  "base-uri 'none'",
  "frame-ancestors 'none'",
  "require-trusted-types-for 'script'",
].join('; ');

const PAGE_HEADERS = {
  'content-security-policy': POLICY,
  'cross-origin-opener-policy': 'same-origin',
  // A page's address can hold a case number, so it is not sent to other sites.
  'referrer-policy': 'same-origin',
};

const NOT_A_PAGE = /^\/(v1|assets)\//;

/** Serves the console's one page at every address that a browser opens and the API does not have. */
export function serveConsole(fastify: FastifyInstance, folder = BUILT): void {
  async function sendPage(reply: FastifyReply): Promise<FastifyReply> {
    const page = await readFile(join(folder, 'index.html')).catch(() => {
      throw new Problem('not-found', 'no-console', 'The console is not built. Run `npm run build`.');
    });
    return reply.headers(PAGE_HEADERS).type('text/html; charset=utf-8').send(page);
  }

  void fastify.register(fastifyStatic, {
    root: join(folder, 'assets'),
    prefix: '/assets/',
    decorateReply: false,
    suppressWarning: true,
    preCompressed: true,
    immutable: true,
    maxAge: '1y',
  });
  fastify.get('/', (_request, reply) => sendPage(reply));
  // It is saved and not opened, since it is meant to run from the inspector's own disk. It holds nothing of the ledger.
  fastify.get('/verify.html', async (_request, reply) =>
    reply
      .header('content-disposition', 'attachment; filename="verify.html"')
      .type('text/html; charset=utf-8')
      .send((await readOfflineVerifier()).page),
  );
  fastify.get('/*', ({ url, headers }, reply) =>
    headers.accept?.includes('text/html') && !NOT_A_PAGE.test(url) ? sendPage(reply) : reply.callNotFound(),
  );
}
