import { answerText, type BuiltRequest } from '@palimpsest/claude';
import { type Answer, parseCompactionId } from '@palimpsest/domain';
import { replayCheck } from '@palimpsest/gate';
import { type CheckerRecord, FAULT_NAMES, type PlantedResult } from '../checker/faults.js';
import { judgeReading, objectionIn } from '../checker/judge-reading.js';
import { plantByCode, withInstruction } from '../checker/plant-by-code.js';
import { modelCanPlant, plantByModel, plantingPrompt } from '../checker/plant-by-model.js';
import { CHECKER_TASK } from '../suite/tasks.js';
import { callOnce, messagesIn } from './call.js';
import type { RunContext } from './run-context.js';

/**
 * Plants faults in a summary that passed, and has the checker read each. The calls go in the run's own stream, in a
 * fixed order, so a resumed trial finds their answers and the conversation never holds a planted text.
 */
export async function testChecker(
  context: RunContext,
  trial: number,
  compaction: string,
  turn: number,
): Promise<CheckerRecord | undefined> {
  const wanted = FAULT_NAMES.filter((fault) => !context.plan.checker?.notApplicable[fault]);
  const check = await replayCheck(context.workspace, compaction);
  if (!check) return undefined;
  const { revision, position, messages } = check.at;
  let step = -1;
  const send = (built: BuiltRequest): Promise<Answer> =>
    callOnce(context, {
      meta: { trial, side: 'compacted', task: CHECKER_TASK, step: ++step, position },
      built,
      conversation: parseCompactionId(compaction)!.stream,
      revision,
      onBranch: Math.min(messages, messagesIn(built).length - 1),
    });

  const falseAlarm = objectionIn(await check.read(check.summary, send));
  const plants = plantByCode(check, turn);
  const left = wanted.filter((fault) => modelCanPlant(fault) && !plants.some((each) => each.fault === fault));
  if (left.length > 0) {
    const reply = answerText(await send(await check.ask(plantingPrompt(check.summary, left))));
    if ('text' in reply) plants.push(...(await plantByModel(reply.text, check, left)));
  }
  const untrue = plants.filter(({ fault }) => !fault.startsWith('dropped-'));
  plants.push(withInstruction(check.summary, untrue[turn % untrue.length], turn));

  const planted: PlantedResult[] = [];
  for (const plant of plants.filter(({ fault }) => wanted.includes(fault))) {
    const reading = await check.read(plant.summary, send);
    planted.push({ ...judgeReading(check.summary, plant, reading), step });
  }
  return { compaction, falseAlarm, planted };
}
