import { ledgerIn, timeNode } from '../command.js';
import { atMost, type Result, sideBySide } from '../measure.js';
import { withServer } from './server.js';

const against = ({ spread, ours, theirs }): string =>
  `${spread}: ${Math.round(ours)} ms against ${Math.round(theirs)} ms`;

export async function commandStart(
  name: string,
  folder: string,
  command: string,
  target: number,
): Promise<Result> {
  const timed = (args: string[]) => async () => timeNode(args, ledgerIn(folder)).seconds * 1000;
  const found = await sideBySide(5, timed(['dist/palimpsest.js', command]), timed(['-e', '0']));
  return atMost(`${name}, over a bare node`, found.ratio, target, against(found));
}

export async function serverStart(
  name: string,
  large: string,
  empty: string,
  rounds: number,
): Promise<Result> {
  const timed = (folder: string) => () => {
    const began = performance.now();
    return withServer(folder, () => performance.now() - began);
  };
  const found = await sideBySide(rounds, timed(large), timed(empty));
  return atMost(name, found.ratio, 2, against(found));
}
