// Preloaded into a command. Counts its changes to files and its commits, and has it killed just after the one
// that DIE_AT_STEP names. A command that gets to its end writes the count to stderr.
import fs from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
import Database from 'better-sqlite3';

let steps = 0;
function step() {
  if (++steps === Number(process.env.DIE_AT_STEP)) process.kill(process.pid, 'SIGKILL');
}

for (const name of ['mkdir', 'writeFile', 'copyFile', 'rename', 'link', 'rm']) {
  const original = fs.promises[name];
  fs.promises[name] = (...args) => original(...args).finally(step);
}
// How many writes a stream takes varies from run to run, so only its first counts.
const { write } = fs;
fs.write = (...args) => {
  fs.write = write;
  write(...args.slice(0, -1), (...result) => (step(), args.at(-1)(...result)));
};
syncBuiltinESMExports();

process.env.SQLITE_USE_URI = '1';
const statement = Object.getPrototypeOf(new Database(':memory:').prepare('SELECT 1'));
const { run } = statement;
statement.run = function (...args) {
  const result = run.apply(this, args);
  if (!this.database.inTransaction && this.source !== 'ROLLBACK') step();
  return result;
};

process.on('exit', () => fs.writeSync(2, `steps: ${steps}\n`));
