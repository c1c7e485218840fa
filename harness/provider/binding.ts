// Thinking that is valid only while everything before it is unchanged (from Claude 5.1 and GPT-6.2 on).
import { type Block, digest, fingerprint, type Prompt } from "./prompt.ts"
import { readSignature } from "./signature.ts"

export interface UnboundThinking {
  block: Block
  /** `put-back`: an earlier block is here that was absent when this one was made. */
  cause: "edited-prefix" | "gap" | "put-back" | "after-unbound"
}

export interface Binding {
  /** The first invalid block and every later one. */
  unbound: UnboundThinking[]
  /** What the reply's own thinking is bound to. */
  prefix: string
  previous: number
}

export function checkBinding(prompt: Prompt): Binding {
  const unbound: UnboundThinking[] = []
  let prefix = digest(...[...prompt.tools, ...prompt.system].map(fingerprint))
  let previous = 0
  for (const block of prompt.blocks) {
    if (block.kind !== "reasoning") {
      prefix = digest(prefix, fingerprint(block))
      continue
    }
    const signed = readSignature(block)
    if (signed?.prefix !== prefix) unbound.push({ block, cause: "edited-prefix" })
    else if (unbound.length > 0) unbound.push({ block, cause: "after-unbound" })
    else if ([0, signed.previous, signed.serial].includes(previous)) previous = signed.serial
    else unbound.push({ block, cause: previous < signed.previous ? "gap" : "put-back" })
  }
  return { unbound, prefix, previous }
}
