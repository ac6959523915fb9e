import { type Signer, signerOfRequest } from '@palimpsest/identity';
import type { Caller, Workspace } from '@palimpsest/runtime';
import { answerOf, type SigningDto } from '../http/replies.dto.js';

/** Checks the credentials of a request that records a signature. */
export function signerOf(workspace: Workspace, caller: Caller, body: SigningDto): Promise<Signer> {
  const { username, password, code, proof, zone } = body;
  const passkey = body.passkey && answerOf(body.passkey);
  return signerOfRequest(workspace, caller, { username, password, code, proof, zone, passkey });
}

/** Runs a command that records a signature. The command is given the body without the credentials. */
export async function runSigned<Body extends SigningDto, Reply>(
  command: (
    workspace: Workspace,
    signer: Signer,
    id: string,
    input: Omit<Body, keyof SigningDto>,
  ) => Promise<Reply>,
  workspace: Workspace,
  caller: Caller,
  id: string,
  { username, password, code, proof, zone, passkey, ...input }: Body,
): Promise<Reply> {
  const signer = await signerOf(workspace, caller, { username, password, code, proof, zone, passkey });
  return command(workspace, signer, id, input);
}
