// What a request says, in one shape for every wire format.
import { createHash } from "node:crypto"

export interface Block {
  role: "system" | "user" | "assistant"
  kind: "text" | "reasoning" | "call" | "result" | "media"
  /** The words of the block; a call's arguments as JSON; the data of media. */
  text: string
  /** The call's id, on a call and on its result. */
  id?: string
  /** The tool, on a call. */
  name?: string
  signature?: string
  isError?: boolean
  /** Carries a cache breakpoint. */
  marked?: boolean
}

interface Tool {
  name: string
  /** The whole definition as JSON. */
  text: string
  marked?: boolean
}

export interface Prompt {
  model: string
  tools: Tool[]
  system: Block[]
  blocks: Block[]
  /** Thinking with a changed prefix is dropped instead of refused. */
  dropsUnboundThinking?: boolean
}

export type Piece = Tool | Block

/** Everything the model reads, in the order in which providers cache it. */
export function piecesOf(prompt: Prompt): Piece[] {
  return [...prompt.tools, ...prompt.system, ...prompt.blocks]
}

/** Runs of blocks with one role: neighbouring messages of a role count as one, as they do at the provider. */
export function messagesOf(blocks: Block[]): Block[][] {
  const messages: Block[][] = []
  for (const block of blocks) {
    const last = messages.at(-1)
    if (last?.[0]?.role === block.role) last.push(block)
    else messages.push([block])
  }
  return messages
}

export function digest(...texts: string[]): string {
  const hash = createHash("sha1")
  for (const text of texts) hash.update(text).update("\0")
  return hash.digest("base64url")
}

const fingerprints = new WeakMap<Piece, string>()

/** Equal for pieces that read the same. A cache mark moves with every request and is no part of the content. */
export function fingerprint(piece: Piece): string {
  let known = fingerprints.get(piece)
  if (known === undefined) {
    const { text, marked: _, ...rest } = piece
    known = digest(JSON.stringify(rest), text)
    fingerprints.set(piece, known)
  }
  return known
}
