import { checkFormat, diskProblem, makeFolder, moveFile, replaceFile } from '@palimpsest/store';
import {
  decodeHash,
  type Handover,
  openHandover,
  parseCheckpoint,
  type SignedCheckpoint,
  type Signer,
  type VerifierKey,
} from '@palimpsest/tlog';
import envPaths from 'env-paths';
import { createSecretKey, type KeyObject, randomBytes } from 'node:crypto';
import { existsSync, readdirSync } from 'node:fs';
import { access, constants, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { keysGone } from '../problems.js';
import { withFileLock } from './file-lock.js';
import type { Home } from './home.js';
import * as files from './key-files.js';
import { hmac, MacKeys } from './mac-keys.js';

/** The version of a ledger's entry in the keys folder. */
const KEYS_FORMAT = 1;

export const defaultKeysFolder = (): string => join(envPaths('palimpsest', { suffix: '' }).config, 'keys');

async function makeOriginKeys(folder: string, origin: string): Promise<void> {
  const { signer, pem } = files.newKey(origin);
  await makeFolder(folder);
  await replaceFile(join(folder, files.SIGNING_KEY), pem);
  await new MacKeys(join(folder, files.MAC_KEYS)).add(signer.key, 0);
}

function checkEntryFormat(folder: string): void {
  checkFormat(folder, files.readEntryFile(join(folder, files.FORMAT), Number) ?? KEYS_FORMAT, KEYS_FORMAT);
}

/** One ledger's entry in the keys folder: its secret, and one origin's keys and newest checkpoint. */
export class LedgerKeys {
  readonly macKeys: MacKeys;
  readonly #secret: KeyObject;
  #signers: Signer[];

  private constructor(
    /** The entry's folder, which all of the ledger's origins share. */
    readonly folder: string,
    readonly origin: string,
    readonly originFolder: string,
    secret: KeyObject,
  ) {
    this.#secret = secret;
    this.#signers = files.readSigners(originFolder, origin);
    this.macKeys = new MacKeys(join(originFolder, files.MAC_KEYS));
  }

  /** Makes the keys of a new ledger, and with them its origin. */
  static async create(keys: string): Promise<LedgerKeys> {
    const origin = files.newOrigin();
    const folder = files.folderOf(keys, origin)!;
    const secret = randomBytes(32);
    try {
      await makeOriginKeys(folder, origin);
      await replaceFile(join(folder, files.FORMAT), `${KEYS_FORMAT}\n`);
      await replaceFile(join(folder, files.SECRET), `${secret.toString('base64')}\n`);
    } catch (error) {
      throw diskProblem(error, keys);
    }
    return new LedgerKeys(folder, origin, folder, createSecretKey(secret));
  }

  /**
   * Finds the keys of `origin`, or returns undefined if the secret or a signing key is absent. `first` is the origin
   * that the ledger began with.
   */
  static find(keys: string, first: string, origin = first): LedgerKeys | undefined {
    const found = LedgerKeys.findSecret(keys, first, origin);
    if (!found || found.#signers.length === 0) return undefined;
    if (existsSync(found.#path(files.MAC_KEYS))) return found;
    throw files.keysDamaged(found.#path(files.MAC_KEYS));
  }

  /** Finds the keys as `find` does, even if the signing key is lost. */
  static findSecret(keys: string, first: string, origin: string): LedgerKeys | undefined {
    const folder = files.folderOf(keys, first);
    if (!folder) return undefined;
    checkEntryFormat(folder);
    const own = origin === first ? folder : files.folderOf(join(folder, files.ORIGINS), origin);
    const secret = files.readEntryFile(join(folder, files.SECRET), (text) => decodeHash(text.trim()));
    return own && secret ? new LedgerKeys(folder, origin, own, createSecretKey(secret)) : undefined;
  }

  /** Makes keys for a new origin of the same ledger. They share its secret, on which its names and credentials rest. */
  async createOrigin(): Promise<LedgerKeys> {
    const origin = files.newOrigin();
    const own = files.folderOf(join(this.folder, files.ORIGINS), origin)!;
    await this.#onDisk(() => makeOriginKeys(own, origin));
    return new LedgerKeys(this.folder, origin, own, this.#secret);
  }

  /** Deletes the keys of an origin that never came into use. */
  discard(): Promise<void> {
    return rm(this.originFolder, { recursive: true });
  }

  get signer(): Signer {
    return this.#signers[0]!;
  }

  /**
   * Returns the signer for a key. An unknown key is looked for on disk again, since another process may have rotated
   * it.
   */
  signerOf({ text }: VerifierKey): Signer | undefined {
    const find = () => this.#signers.find(({ key }) => key.text === text);
    if (!find()) this.#signers = files.readSigners(this.originFolder, this.origin);
    return find();
  }

  /** Returns the rotations that were begun here, which outlast the loss of their events. */
  handovers(): Handover[] {
    const read = (text: string) => (JSON.parse(text) as string[]).flatMap((note) => openHandover(note) ?? []);
    return files.readEntryFile(this.#path(files.HANDOVERS), read) ?? [];
  }

  /** Returns the keys that this origin holds or has held. */
  knownKeys(): VerifierKey[] {
    return [...this.handovers().map(({ from }) => from), ...this.#signers.map(({ key }) => key)];
  }

  /**
   * Replaces the signing key in force with a new one, and destroys the old. No other process signs meanwhile. `plan`
   * is given the new key, and returns the handover and the step that records it. That step returns the log's size,
   * at a head made with the new MAC key.
   */
  replaceKey(
    plan: (next: Signer) => Promise<{ handover: Handover; record: (macKey: KeyObject) => Promise<number> }>,
  ): Promise<void> {
    return this.#locked(async () => {
      const next = files.newKey(this.origin);
      const { handover, record } = await plan(next.signer);
      const notes = [...this.handovers(), handover].map(({ note }) => note);
      const macKey = await this.#onDisk(async () => {
        await this.#moveIntoPlace(handover.from);
        await replaceFile(this.#path(files.HANDOVERS), JSON.stringify(notes));
        await replaceFile(this.#path(files.NEXT_KEY), next.pem);
        return this.macKeys.add(next.signer.key);
      });
      this.macKeys.begin(next.signer.key, await record(macKey));
      await this.#onDisk(() => this.#moveIntoPlace(next.signer.key));
    });
  }

  /** Reports whether the rotation to `key` is under way or was cut short. */
  isWaiting({ text }: VerifierKey): boolean {
    return files.readSigner(this.#path(files.NEXT_KEY), this.origin)?.key.text === text;
  }

  /** Does what `replaceKey` left undone after its commit. The MAC key of `key` must have begun. */
  finishRotation(key: VerifierKey): Promise<void> {
    return this.#locked(() => this.#onDisk(() => this.#moveIntoPlace(key)));
  }

  /** Makes the waiting key the signing key. The rename comes last, so a waiting key marks every unfinished rotation. */
  async #moveIntoPlace(key: VerifierKey): Promise<void> {
    if (!this.isWaiting(key)) return;
    await this.macKeys.save();
    await moveFile(this.#path(files.NEXT_KEY), this.#path(files.SIGNING_KEY));
    this.#signers = files.readSigners(this.originFolder, this.origin);
  }

  /** Returns an HMAC under the secret, which never changes. Use it to name things, and never to vouch for them. */
  fingerprint(label: string, content: string): Buffer {
    return hmac(this.#secret, label, content);
  }

  /** Returns an HMAC under the MAC key in force, which a rotation voids. */
  mac(label: string, content: string): Buffer {
    return hmac(this.macKeys.at().secret, label, content);
  }

  newestCheckpoint(): SignedCheckpoint | undefined {
    return files.readEntryFile(this.#path(files.CHECKPOINT), parseCheckpoint);
  }

  /** Returns the newest checkpoint of each origin that a restore or an adoption began. */
  laterOrigins(): SignedCheckpoint[] {
    const origins = join(this.folder, files.ORIGINS);
    return (existsSync(origins) ? readdirSync(origins, { withFileTypes: true }) : [])
      .filter((entry) => entry.isDirectory())
      .flatMap(
        ({ name }) => files.readEntryFile(join(origins, name, files.CHECKPOINT), parseCheckpoint) ?? [],
      );
  }

  /** Returns the origin that has replaced this one, if any. */
  successor(): string | undefined {
    return files.readEntryFile(this.#path(files.SUCCESSOR), (text) => text.trim());
  }

  recordSuccessor(origin: string): Promise<void> {
    return this.#replace(files.SUCCESSOR, `${origin}\n`);
  }

  /** Refuses if the folder was moved or deleted after the keys were read from it. */
  checkInPlace(): void {
    if (!existsSync(this.originFolder)) throw keysGone(this.originFolder);
  }

  /** Refuses if a checkpoint could not be kept here. */
  async checkWritable(): Promise<void> {
    checkEntryFormat(this.folder);
    await this.#onDisk(() => access(this.originFolder, constants.W_OK));
  }

  /** Replaces the newest checkpoint with what `sign` returns, while no other process can. */
  replaceCheckpoint(sign: () => Promise<SignedCheckpoint>): Promise<SignedCheckpoint> {
    return this.#locked(async () => {
      const checkpoint = await sign();
      await this.#onDisk(() => replaceFile(this.#path(files.CHECKPOINT), checkpoint.note));
      return checkpoint;
    });
  }

  home(): Home | undefined {
    return files.readEntryFile(this.#path(files.HOME), (text) => {
      const home = JSON.parse(text) as Home;
      return [home.keys, home.file ?? home.server?.name].every((place) => typeof place === 'string')
        ? home
        : undefined;
    });
  }

  replaceHome(home: Home): Promise<void> {
    return this.#replace(files.HOME, JSON.stringify(home));
  }

  #path(file: string): string {
    return join(this.originFolder, file);
  }

  #replace(file: string, text: string): Promise<void> {
    return this.#locked(() => this.#onDisk(() => replaceFile(this.#path(file), text)));
  }

  async #locked<T>(work: () => Promise<T>): Promise<T> {
    this.checkInPlace();
    return withFileLock(this.#path('lock'), work);
  }

  async #onDisk<T>(work: () => Promise<T>): Promise<T> {
    try {
      return await work();
    } catch (error) {
      this.checkInPlace();
      throw diskProblem(error, this.originFolder);
    }
  }
}
