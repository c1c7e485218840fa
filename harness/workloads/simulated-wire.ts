// From a simulated host to the scripted provider with no network between: the same prompts, cache and bill.
import { composeAnswer } from "../provider/answer.ts"
import { checkBinding } from "../provider/binding.ts"
import { passThroughCache } from "../provider/cache.ts"
import { bindsThinking, dollarsFor } from "../provider/models.ts"
import { type Block, type Piece, type Prompt, piecesOf } from "../provider/prompt.ts"
import type { Answer, Reply } from "../provider/reply.ts"
import { tokensOf } from "../provider/tokens.ts"
import { HOSTS } from "./hosts.ts"
import type { Billed } from "./outcome.ts"
import type { Message, Outgoing } from "./plugin.ts"
import type { Task } from "./task.ts"

/** A text of this many tokens, which stands for one of the host's own. */
export const filler = (tokens: number): string => " word".repeat(tokens)

export interface Wire {
  requests: Billed[]
  /** With the host's tools and system prompt. */
  promptFor(outgoing: Outgoing): Prompt
  /** Undefined where the prompt is too long. */
  send(kind: Billed["kind"], prompt: Prompt, script: (request: Prompt) => Reply): Answer | undefined
}

const UNBOUND = { unbound: [], prefix: "", previous: 0 }

export function createWire({ host, model }: Task): Wire {
  const { toolTokens, systemTokens, marksLastStep } = HOSTS[host]
  const builtInTools = { name: "built-in", text: filler(toolTokens) }
  const systemPrompt = filler(systemTokens)
  const requests: Billed[] = []
  const cache = new Set<string>()
  /** By the reasoning that they sign. */
  const signatures = new Map<string, string>()
  const known = new Map<string, Map<string | undefined, Block>>()

  /** The provider hashes and counts each block object once, so equal blocks are made the same object. */
  function shared(block: Block): Block {
    const sameText = known.get(block.text) ?? new Map<string | undefined, Block>()
    if (!sameText.has(block.id)) known.set(block.text, sameText.set(block.id, block))
    return sameText.get(block.id) as Block
  }

  const converted = new WeakMap<Message, Block[]>()
  function blocksOf(message: Message): Block[] {
    const { author, reasoning, text, calls } = message
    const role = author === "user" || (author === "summary" && host === "v2") ? "user" : "assistant"
    const convert = (): Block[] => [
      ...(reasoning
        ? [{ role, kind: "reasoning", text: reasoning, signature: signatures.get(reasoning) } as const]
        : []),
      ...(text ? [{ role, kind: "text", text } as const] : []),
      ...calls.map(({ id, tool, args }): Block => ({ role, kind: "call", id, name: tool, text: JSON.stringify(args) })),
      ...calls.flatMap(({ id, result, media }): Block[] => [
        { role: "user", kind: "result", id, text: result },
        ...media.map(({ url }): Block => ({ role: "user", kind: "media", text: url })),
      ]),
    ]
    if (!converted.has(message)) converted.set(message, convert().map(shared))
    return converted.get(message) as Block[]
  }

  function withCacheMarks(prompt: Prompt): Piece[] {
    const { system, blocks } = prompt
    const lastOfStep = marksLastStep ? blocks.findLastIndex(({ role }) => role === "assistant") : -1
    const mark = (block: Block): Block => ({ ...block, marked: true })
    return piecesOf({
      ...prompt,
      system: system.map(mark),
      blocks: blocks.map((block, at) => (at === lastOfStep || at === blocks.length - 1 ? mark(block) : block)),
    })
  }

  return {
    requests,
    promptFor: ({ messages, tools, note }) => ({
      model: model.id,
      tools: [builtInTools, ...tools],
      system: [shared({ role: "system", kind: "text", text: note ? `${systemPrompt}\n\n${note}` : systemPrompt })],
      blocks: messages.flatMap(blocksOf),
    }),
    send(kind, prompt, script) {
      const binding = bindsThinking(model) ? checkBinding(prompt) : UNBOUND
      const dropped = new Set(binding.unbound.map(({ block }) => block))
      const read = { ...prompt, blocks: prompt.blocks.filter((block) => !dropped.has(block)) }
      const tokens = piecesOf(read).reduce((total, piece) => total + tokensOf(piece), 0)
      if (tokens > model.context) {
        const refusal = { rule: "context-overflow", message: `${tokens} tokens` } as const
        requests.push({ ...prompt, kind, tokens, dollars: 0, refusal })
        return undefined
      }
      const usage = passThroughCache(cache, model, model.cache === "breakpoint" ? withCacheMarks(read) : piecesOf(read))
      const answer = composeAnswer(script(read), { model, binding, usage })
      signatures.set(answer.thoughts.join("\n"), answer.signature)
      requests.push({ ...prompt, kind, tokens, dollars: dollarsFor(answer.usage, model.prices) })
      return answer
    },
  }
}
