// What the page and its worker send each other.
import type { PacketOptions } from '@palimpsest/packet';

export type Trust = Omit<PacketOptions, 'onProgress'>;

/** A packet to verify, or a path of the console's API to answer from the packet that was last verified. */
export type Task = { file: File; trust: Trust } | { path: string };

export type Request = Task & { id: number };

export type Outcome = { text: string } | { refusal: { code: string; detail: string } };

export type Reply = { id: number } & (Outcome | { progress: number });
