import { Problem } from '@palimpsest/problem/problem.js';
import type { FastifyInstance } from 'fastify';
import { BlockList, isIPv6 } from 'node:net';

const LOOPBACK = ['127.0.0.0/8', '::1'];
/** They take no token, and an orchestrator asks them from an address of its own. */
const PROBES = ['/healthz', '/readyz'];

const familyOf = (address: string) => (isIPv6(address) ? 'ipv6' : 'ipv4');

/** Behind a TLS proxy, whoever else reaches the port has come the whole way in plain HTTP. */
export function admitOnlyProxies(fastify: FastifyInstance, proxies: readonly string[]): void {
  const admitted = new BlockList();
  for (const range of [...LOOPBACK, ...proxies]) {
    const [address = '', bits] = range.split('/');
    if (bits) admitted.addSubnet(address, Number(bits), familyOf(address));
    else admitted.addAddress(address, familyOf(address));
  }
  fastify.addHook('onRequest', ({ socket: { remoteAddress = '' }, routeOptions }, _reply, done) => {
    if (admitted.check(remoteAddress, familyOf(remoteAddress)) || PROBES.includes(routeOptions.url ?? ''))
      return done();
    const message = `This server takes plain HTTP only from its proxy, and ${remoteAddress} is not named in --trust-proxy. Use its https address, and replace any token or password that was just sent.`;
    done(new Problem('forbidden', 'proxy-required', message));
  });
}
