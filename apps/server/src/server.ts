import 'reflect-metadata';
import { NestFactory } from '@nestjs/core';
import { FastifyAdapter, type NestFastifyApplication } from '@nestjs/platform-fastify';
import { Webhook } from '@palimpsest/events';
import { Screener } from '@palimpsest/gate';
import { invalidField, Problem } from '@palimpsest/problem';
import type { Workspace } from '@palimpsest/runtime';
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import { type AddressInfo, isIPv6 } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Server as TlsServer } from 'node:tls';
import { type AppContext, AppModule } from './app.module.js';
import { serveConsole } from './console/serve-console.js';
import { AuthGuard } from './http/auth.guard.js';
import { MAX_BODY_BYTES } from './http/body-limits.js';
import { Capacity } from './http/capacity.js';
import { useCookies } from './http/cookies.js';
import { DtoPipe } from './http/dto.js';
import { useRawJson } from './http/json-body.js';
import { LargeReplies } from './http/large-replies.js';
import { ProblemFilter, sendProblem } from './http/problem.filter.js';
import { cutOffStalled } from './http/stalls.js';
import { LiveEventsService } from './log/live-events.service.js';
import { Logger } from './logging/logger.js';
import { logRequests, REQUEST_ID_HEADER, requestIdOf } from './logging/requests.js';
import { serveOpenApi } from './openapi.js';
import type { Certificate } from './operations/certificate.js';
import { MetricsService } from './operations/metrics.service.js';
import { allowOnlyProxies } from './operations/proxy-only.js';
import { ReadinessService } from './operations/readiness.service.js';
import { runScheduledTasks } from './operations/scheduled-tasks.js';
import { checkSettings, type ServerOptions } from './operations/settings.js';
import { createTimestampTask } from './operations/timestamping.js';
import { createWitnessTasks } from './operations/witnessing.js';

const REQUEST_TIMEOUT_MS = 5 * 60_000;
const SHUTDOWN_GRACE_MS = 10_000;
const HANDSHAKE_TIMEOUT_MS = 10_000;
const IDLE_SWEEP_MS = 50;

export interface Server {
  url: string;
  /** Stops the server once the requests in progress have finished. The workspace stays open. */
  close(): Promise<void>;
}

function addReplyHeaders(fastify: FastifyInstance): void {
  fastify.addHook('onRequest', (request, reply, done) => {
    reply
      .header('cache-control', 'no-store')
      .header('x-content-type-options', 'nosniff')
      .header(REQUEST_ID_HEADER, request.id);
    done();
  });
  fastify.addHook('preSerialization', (_request, reply, payload, done) => {
    const { revision } = payload as { revision?: unknown };
    if (typeof revision === 'number') reply.header('etag', `"${revision}"`);
    done(null, payload);
  });
}

async function createApp(
  context: AppContext,
  options: ServerOptions,
  certificate: Certificate | undefined,
): Promise<NestFastifyApplication> {
  const { workspace, signIn, logger, readiness, metrics, replies } = context;
  const adapter = new FastifyAdapter({
    ...(certificate && { https: { ...certificate.pair, handshakeTimeout: HANDSHAKE_TIMEOUT_MS } }),
    trustProxy: signIn.proxies,
    bodyLimit: MAX_BODY_BYTES,
    requestTimeout: REQUEST_TIMEOUT_MS,
    routerOptions: { maxParamLength: 4096 },
    return503OnClosing: false,
    skipMiddie: true,
    genReqId: requestIdOf,
    frameworkErrors: (error: Error, request: FastifyRequest, reply: FastifyReply) =>
      sendProblem(error, request, reply, logger),
  });
  const fastify = adapter.getInstance<FastifyInstance>();
  cutOffStalled(fastify.server, options.stallSeconds);
  if (signIn.proxies && !certificate) allowOnlyProxies(fastify, signIn.proxies);
  useRawJson(fastify);
  useCookies(fastify, workspace, signIn.origin);
  addReplyHeaders(fastify);
  const guard = new AuthGuard(workspace, options.rateLimit);
  guard.register(fastify);
  replies.register(fastify);
  const capacity = new Capacity(options);
  capacity.register(fastify);
  metrics.timeRequests(fastify);
  logRequests(fastify, logger);
  const app = await NestFactory.create<NestFastifyApplication>(AppModule.forRoot(context), adapter, {
    // Nest's own log would print errors' messages, which may quote content.
    logger: false,
    bodyParser: false,
    abortOnError: false,
  });
  app.useGlobalPipes(new DtoPipe()).useGlobalFilters(new ProblemFilter(workspace, guard, logger));
  serveOpenApi(app);
  serveConsole(fastify, options.consoleFolder);
  metrics.gauge('ready', '1 if /readyz would say so.', async () =>
    Number(!(await readiness.reasonNotReady())),
  );
  metrics.gauge('writes_held', 'POSTs in hand.', () => capacity.writes);
  metrics.gauge('body_bytes_held', 'Bytes of their bodies, leaving out small ones.', () => capacity.bytes);
  metrics.gauge(
    'reply_bytes_held',
    'Bytes of content that large replies have room for.',
    () => replies.bytes,
  );
  metrics.gauge('replies_waiting', 'Large replies that wait for room.', () => replies.waiting);
  metrics.gauge('live_streams', 'Open streams of live events.', () => app.get(LiveEventsService).count);
  return app;
}

async function shutDown(app: NestFastifyApplication): Promise<void> {
  const server = app.getHttpServer();
  app.get(LiveEventsService).endAll();
  const sweep = setInterval(() => server.closeIdleConnections(), IDLE_SWEEP_MS);
  const deadline = setTimeout(() => server.closeAllConnections(), SHUTDOWN_GRACE_MS);
  await app.close().finally(() => {
    clearInterval(sweep);
    clearTimeout(deadline);
  });
}

function listenProblem(error: NodeJS.ErrnoException, port: number): Error {
  if (error.code === 'EADDRINUSE')
    return new Problem(
      'conflict',
      'port-in-use',
      `Port ${port} is in use. Choose another with --port, or 0 for any.`,
    );
  if (error.code === 'EACCES') return invalidField('--port', 'needs privileges. Choose one above 1023.');
  if (error.code === 'EADDRNOTAVAIL' || error.syscall === 'getaddrinfo')
    return invalidField('--host', 'is not an address of this machine.');
  return error;
}

export async function startServer(workspace: Workspace, options: ServerOptions = {}): Promise<Server> {
  const { port = 0, drainSeconds = 0 } = options;
  const { host, signIn, channels, certificate } = checkSettings(options);
  const [readiness, metrics] = [new ReadinessService(workspace.ledger), new MetricsService(workspace)];
  const logger = new Logger(options, (event) => metrics.countFailure(event));
  const onFailure = (status: number) => logger.failure({ event: 'webhook-failed', status });
  const webhook =
    options.webhook === undefined
      ? undefined
      : await Webhook.open(workspace.ledger, options.webhook, onFailure);
  const stopping = new AbortController();
  const timestamp = await createTimestampTask(workspace, options, stopping.signal);
  const witnesses = await createWitnessTasks(workspace, options, stopping.signal, logger);
  const replies = new LargeReplies(workspace, (error, request, reply) =>
    sendProblem(error, request, reply, logger),
  );
  const app = await createApp(
    { workspace, signIn, channels, logger, readiness, metrics, replies },
    options,
    certificate,
  );
  await app.listen(port, host).catch(async (error: NodeJS.ErrnoException) => {
    await app.close();
    throw listenProblem(error, port);
  });
  const screener = Screener.startFor(workspace.ledger);
  const listener = app.getHttpServer();
  const refreshCertificate = certificate && (() => certificate.refresh(listener as unknown as TlsServer));
  const tasks = runScheduledTasks(
    workspace,
    { options, webhook, channels, refreshCertificate, timestamp, witnesses },
    stopping.signal,
    logger,
  );
  const address = listener.address() as AddressInfo;
  logger.activity({ event: 'server-started', port: address.port });
  return {
    url: `${certificate ? 'https' : 'http'}://${isIPv6(host) ? `[${host}]` : host}:${address.port}`,
    async close() {
      logger.activity({ event: 'server-stopping' });
      readiness.stop();
      if (drainSeconds > 0) await sleep(drainSeconds * 1000);
      stopping.abort();
      await Promise.all([shutDown(app), tasks]).finally(() => screener.stop());
    },
  };
}
