import { measureCommand } from '../command.js';
import { atMost, type Result, sideBySide } from '../measure.js';
import { agentOn } from './agent.js';
import { LONG, SHORT, workspaceIn } from './large-ledger.js';

const STRETCHES = 3;

async function cpuMilliseconds(times: number, work: () => Promise<unknown>): Promise<number> {
  const began = process.cpuUsage();
  for (let done = 0; done < times; done++) await work();
  const { user, system } = process.cpuUsage(began);
  return (user + system) / 1000;
}

/** In CPU time, which a wait for the disk would hide, and as each stretch's mean, so that saves of the state count. */
async function meanCosts(times: number, work: (id: string) => Promise<unknown>) {
  const stretch = async (id: string) => (await cpuMilliseconds(times, () => work(id))) / times;
  return sideBySide(
    STRETCHES,
    () => stretch(LONG),
    () => stretch(SHORT),
  );
}

/** The long conversation against a short one. Actions come first, so that each summary is screened for as many. */
export async function growth(
  folder: string,
  token: string,
  { actions, rounds }: Record<string, number>,
): Promise<Result[]> {
  const workspace = await workspaceIn(folder);
  const agent = await agentOn(workspace, token);
  const branch = (id: string) => async () => measureCommand(folder, 'branch', id).seconds * 1000;
  const inProcess = {
    'Deciding an action': await meanCosts(600, agent.act),
    'Deciding a turn': await meanCosts(1200, agent.exchange),
    'A whole compaction': await meanCosts(4, agent.compact),
  };
  await workspace.close();
  const costs = { ...inProcess, 'palimpsest branch': await sideBySide(3, branch(LONG), branch(SHORT)) };
  const history = `${actions.toLocaleString('en')} actions and ${rounds.toLocaleString('en')} compactions`;
  return Object.entries(costs).map(([name, { ratio, spread, ours, theirs }]) =>
    atMost(
      `${name}, after ${history}`,
      ratio,
      name.startsWith('Deciding') ? 1.5 : 2,
      `${spread}: ${ours.toFixed(2)} ms against ${theirs.toFixed(2)} ms`,
    ),
  );
}
