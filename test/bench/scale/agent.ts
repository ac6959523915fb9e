import { checkContract } from '@palimpsest/checks';
import { messageOf } from '@palimpsest/claude';
import {
  appendMessages,
  approveContract,
  commitCompaction,
  proposeContract,
  recordAction,
  recordAttempt,
  recordFacts,
  startConversation,
  takeSnapshot,
} from '@palimpsest/gate';
import { authenticate, createAccount, createToken, findAccount } from '@palimpsest/identity';
import { RawJson } from '@palimpsest/json';
import { operator, type Workspace } from '@palimpsest/runtime';
import { randomUUID } from 'node:crypto';
import { callerOf } from '../../../libs/identity/src/credentials/authenticate.js';
import { CONFIGURATION } from '../../../libs/jobs/src/sample/case.js';
import { answerProbes, scriptedSummary } from '../../support/scripted.js';

export const ACTIONS_A_ROUND = 5;
const SUMMARY = 'Case PV-1042: the dose is 5 mg.';
const PROSE = 'The reporter described the reaction, and the record was checked against the source. ';

const CONTRACT = checkContract({
  id: 'intake',
  workflow: 'Case intake',
  intendedUse: 'Benchmarks',
  risk: 'low',
  fields: { caseId: { type: 'identifier' }, dose: { type: 'quantity' } },
  policy: { signatures: [], samplePercent: 0 },
});

/** Approves a contract that accepts passes unattended, and gives an app's token. */
export async function enrolAgent(workspace: Workspace): Promise<string> {
  const { token } = await createToken(workspace, operator, { role: 'app', name: 'agent' });
  const app = await authenticate(workspace, token);
  const { stream } = await createAccount(workspace, operator, {
    username: 'owner',
    grants: [{ role: 'validation-owner' }],
  });
  const caller = callerOf(await findAccount(workspace, stream), new Date());
  const { digest } = await proposeContract(workspace, app, { contract: CONTRACT });
  await approveContract(workspace, { caller, name: 'owner', method: 'password', zone: 'UTC' }, 'intake', {
    digest,
  });
  return token;
}

/** An app that works through the real commands, with a new idempotency key for each request. */
export async function agentOn(workspace: Workspace, token: string) {
  const caller = await authenticate(workspace, token);
  const app = () => ({ ...caller, idempotency: { owner: caller.actor, key: randomUUID(), content: '' } });
  const say = (id: string, ...messages) =>
    appendMessages(workspace, { ...app(), presumed: true }, id, { messages });

  async function act(id: string) {
    const [key, authorization] = [randomUUID(), { by: 'policy' } as const];
    await recordAction(workspace, app(), id, { key, tool: 'get_case', authorization, state: 'issued' });
    await recordAction(workspace, app(), id, {
      key,
      state: 'completed',
      result: RawJson.of({ found: true }),
    });
  }

  async function compact(id: string) {
    const snapshot = await takeSnapshot(workspace, app(), id, { keep: 0 });
    const { id: compaction } = await answerProbes(workspace, app, snapshot);
    const candidate = await recordAttempt(workspace, app(), compaction, scriptedSummary(SUMMARY));
    await answerProbes(workspace, app, candidate);
    await commitCompaction(workspace, app(), compaction);
  }

  const exchange = (id: string) =>
    say(id, messageOf('user', `${SUMMARY} ${PROSE}`), messageOf('assistant', PROSE.repeat(4)));

  return {
    act,
    compact: (id: string) => exchange(id).then(() => compact(id)),
    exchange,
    async open(id: string, subject = id): Promise<string> {
      const start = { id, subjects: [subject], contract: 'intake', configuration: CONFIGURATION };
      const { stream } = await startConversation(workspace, app(), start);
      await exchange(id);
      return stream;
    },
    async stateFacts(id: string) {
      const facts = [
        { field: 'caseId', value: 'PV-1042' },
        { field: 'dose', value: '5 mg' },
      ];
      await recordFacts(workspace, app(), id, { facts: facts.map((fact) => RawJson.of(fact)) });
    },
    /** Some turns with a tool call each, and then a compaction that is screened, probed and committed. */
    async round(id: string) {
      for (let turn = 0; turn < ACTIONS_A_ROUND; turn++) {
        const call = { type: 'tool_use', id: `toolu_${turn}`, name: 'get_case', input: { turn } };
        await say(id, messageOf('user', PROSE), messageOf('assistant', [call]));
        await act(id);
        const result = { type: 'tool_result', tool_use_id: call.id, content: PROSE.repeat(8) };
        await say(id, messageOf('user', [result]), messageOf('assistant', PROSE.repeat(4)));
      }
      await compact(id);
    },
  };
}
