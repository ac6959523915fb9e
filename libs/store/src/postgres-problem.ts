import { Problem, type ProblemCode } from '@palimpsest/problem';
import pg from 'pg';
import { errorCode } from './disk.js';
import { unreachable } from './problems.js';

const UNTRUSTED =
  "Unlike psql, Palimpsest checks the server's certificate and name under sslmode=require, prefer and verify-ca, as under verify-full. " +
  "Add sslrootcert=FILE with its authority's certificate, or use sslmode=no-verify to encrypt without that check.";

/** Turns what the driver or the server refused into a Problem, unless it is the statement's own fault. */
export function postgresProblem(error: unknown, store: string, connecting = false): unknown {
  const code = errorCode(error);
  const said = (error as Error).message || code;
  const refusal = (kind: 'invalid' | 'unavailable', name: ProblemCode, remedy: string) =>
    new Problem(kind, name, `${store} refused (${said}). ${remedy}`);
  if (!(error instanceof pg.DatabaseError)) {
    if (/CERT|SIGNATURE/.test(code) && !code.startsWith('ERR_SSL'))
      return new Problem('unavailable', 'store-refused', `${store} is not trusted (${said}). ${UNTRUSTED}`);
    if (!/SSL|SASL|certificate/i.test(said)) return unreachable(store, said);
  } else if (said.includes('statement pooling')) {
    return refusal('unavailable', 'store-refused', "Set PgBouncer's pool_mode to transaction or session.");
  } else if (/^(08|57P0|53300|25P03)/.test(code)) {
    return unreachable(store, said);
  } else if (error.routine === 'call_bool_check_hook') {
    // Only a connection's check for a primary sets a parameter that can be refused so.
    return unreachable(store, 'its address now leads to a standby');
  }
  if (connecting)
    return refusal(
      'unavailable',
      'store-refused',
      'Check the user, password, database and sslmode in its URL.',
    );
  if (code === '42501')
    return refusal('unavailable', 'no-access', "Have the database's owner run `palimpsest prepare-store`.");
  if (code === '25006')
    return refusal('unavailable', 'read-only', 'Name the primary server to add to the ledger.');
  if (code === '53100') return refusal('unavailable', 'disk-full', 'Free some space and try again.');
  if (/^(40|5[3578])/.test(code)) return refusal('unavailable', 'store-busy', 'Try again.');
  if (code === '22021') return refusal('invalid', 'bad-text', 'Leave U+0000 out of names and filters.');
  return error;
}
