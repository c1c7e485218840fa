// Reasoning signatures. Each carries the facts needed to check it, so it holds across forks, exports and providers.
import type { Block } from "./prompt.ts"

export interface Signed {
  /** Rises with each reply. */
  serial: number
  /** Digests of the reasoning's parts and of the text that was said with it. */
  thoughts: string[]
  text?: string
  callIds: string[]
  /** Digest of everything before the block, reasoning aside. */
  prefix: string
  /** Serial of the newest reasoning that the model could read, or 0. */
  previous: number
}

const TAG = "signed00"

export function sign(facts: Signed): string {
  return TAG + Buffer.from(JSON.stringify(facts)).toString("base64")
}

/** Undefined unless the block has a signature that this provider issued. */
export function readSignature(block: Block): Signed | undefined {
  if (!block.signature?.startsWith(TAG)) return undefined
  try {
    return JSON.parse(Buffer.from(block.signature.slice(TAG.length), "base64").toString())
  } catch {
    return undefined
  }
}
