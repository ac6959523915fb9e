import { measureCommand } from '../command.js';
import { atMost, type Result, sideBySide } from '../measure.js';
import { ACTIONS_A_ROUND, agentOn } from './agent.js';
import { LONG, SHORT, workspaceIn } from './large-ledger.js';

/** Enough events that a round of them pays its share for saving the state. */
const COMMANDS_A_ROUND = 150;

/** The long conversation against a short one. Actions come first, so that each summary is screened for as many. */
export async function growth(folder: string, token: string, rounds: number): Promise<Result[]> {
  const history = `${(rounds * ACTIONS_A_ROUND).toLocaleString('en')} actions and ${rounds.toLocaleString('en')} compactions`;
  const compare = async (name: string, times: number, work: (id: string) => unknown) => {
    const timed = (id: string) => async () => {
      const began = performance.now();
      for (let done = 0; done < times; done++) await work(id);
      return (performance.now() - began) / times;
    };
    const { ratio, ours, theirs } = await sideBySide(3, timed(LONG), timed(SHORT));
    return atMost(`${name}, after ${history}`, ratio, 2, `${ours.toFixed(2)} ms against ${theirs.toFixed(2)} ms`);
  };
  const workspace = await workspaceIn(folder);
  const agent = await agentOn(workspace, token);
  const results = [
    await compare('An action', COMMANDS_A_ROUND, agent.act),
    await compare('A turn', COMMANDS_A_ROUND, agent.exchange),
    await compare('A compaction', 2, agent.compact),
  ];
  await workspace.close();
  return [...results, await compare('palimpsest branch', 1, (id) => measureCommand(folder, 'branch', id))];
}
