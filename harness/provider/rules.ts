// The requests that providers refuse. A rule that only some providers have is applied to every format it could hurt.
import type { UnboundThinking } from "./binding.ts"
import type { Model } from "./models.ts"
import { type Block, digest, messagesOf, type Prompt, piecesOf } from "./prompt.ts"
import { readSignature } from "./signature.ts"

interface Subject {
  prompt: Prompt
  model: Model
  messages: Block[][]
  tokens: number
  bytes: number
  unbound: UnboundThinking[]
}

const MOST_CACHE_MARKS = 4

/** Each rule returns what is wrong, or nothing. */
const RULES = {
  "no-messages": ({ prompt }) => prompt.blocks.length === 0 && "at least one message is required",

  "trailing-assistant": ({ prompt }) =>
    prompt.blocks.at(-1)?.role === "assistant" && "the conversation must end with a user message",

  "call-without-result": ({ messages }) => {
    const [id] = messages.flatMap((message, at) => unmatched(ids(message, "call"), ids(messages[at + 1], "result")))
    return id !== undefined && `call ${id} has no result in the next message`
  },

  "result-without-call": ({ messages }) => {
    const [id] = messages.flatMap((message, at) => unmatched(ids(message, "result"), ids(messages[at - 1], "call")))
    return id !== undefined && `result ${id} has no call in the previous message`
  },

  "empty-text": ({ prompt }) =>
    [...prompt.system, ...prompt.blocks].some((block) => block.kind === "text" && block.text.trim() === "") &&
    "text blocks must not be empty",

  "changed-thinking": ({ prompt, model }) =>
    model.format === "anthropic" &&
    prompt.blocks.some(
      (block) => block.kind === "reasoning" && !readSignature(block)?.thoughts.includes(digest(block.text)),
    ) &&
    "a thinking block does not match its signature",

  "fused-thinking": ({ messages, model }) =>
    model.format === "anthropic" && messages.some(isFused) && "a thinking block shares a message with a later step",

  "unbound-thinking": ({ prompt, unbound: [first] }) =>
    first &&
    !prompt.dropsUnboundThinking &&
    `Invalid \`signature\` in \`thinking\` block. The block is bound to a different conversation (${first.cause}).`,

  "missing-reasoning-content": ({ messages, model }) =>
    model.format === "openai-compatible" &&
    model.alwaysReasons &&
    messages.some((message) => ids(message, "call").length > 0 && !message.some(({ kind }) => kind === "reasoning")) &&
    "an assistant message with tool calls has no reasoning_content",

  // Stricter than Gemini, which lets a documented dummy signature pass: clients fill that in, hiding the loss.
  "missing-thought-signature": ({ prompt, model }) => {
    if (model.format !== "gemini") return false
    const turnStart = prompt.blocks.findLastIndex(({ role, kind }) => role === "user" && kind === "text")
    const firstCalls = messagesOf(prompt.blocks.slice(turnStart + 1)).map((step) => step.find((b) => b.kind === "call"))
    const unsigned = firstCalls.find((call) => call && !readSignature(call))
    return unsigned && `function call ${unsigned.name} of the current turn is missing its thought signature`
  },

  "orphaned-reasoning": ({ prompt: { blocks }, model }) =>
    model.format === "openai-responses" &&
    blocks.some((block, at) => block.kind === "reasoning" && !followedIt(block, blocks[at + 1])) &&
    "a reasoning item was provided without its required following item",

  "too-many-cache-marks": ({ prompt }) =>
    piecesOf(prompt).filter((piece) => piece.marked).length > MOST_CACHE_MARKS &&
    `at most ${MOST_CACHE_MARKS} blocks may have cache_control`,

  "too-many-images": ({ prompt, model: { mostImages = Number.POSITIVE_INFINITY } }) => {
    const images = prompt.blocks.filter(({ kind }) => kind === "media").length
    return (
      images > mostImages &&
      `request contains ${images} images, exceeding the maximum of ${mostImages} allowed per request`
    )
  },

  "too-many-bytes": ({ bytes, model: { mostBytes = Number.POSITIVE_INFINITY } }) =>
    bytes > mostBytes && "Request Entity Too Large",

  "context-overflow": ({ tokens, model }) => tokens > model.context && `${tokens} tokens, limit ${model.context}`,
} satisfies Record<string, (subject: Subject) => string | false | undefined>

export interface Refusal {
  rule: keyof typeof RULES | "malformed" | "script-failed"
  message: string
}

export function findRefusal(request: Omit<Subject, "messages">): Refusal | undefined {
  const subject = { ...request, messages: messagesOf(request.prompt.blocks) }
  for (const [rule, check] of Object.entries(RULES)) {
    const message = check(subject)
    if (message) return { rule: rule as keyof typeof RULES, message }
  }
  return undefined
}

function ids(message: Block[] | undefined, kind: "call" | "result"): string[] {
  return (message ?? []).filter((block) => block.kind === kind).map((block) => block.id ?? "")
}

/** Ids can repeat, so each partner is used once. */
function unmatched(wanted: string[], partners: string[]): string[] {
  return wanted.filter((id) => {
    const at = partners.indexOf(id)
    if (at >= 0) partners.splice(at, 1)
    return at < 0
  })
}

/** A thinking block is followed in its message by something that its own reply did not say. */
function isFused(message: Block[]): boolean {
  return message.some((block, at) => {
    const signed = block.kind === "reasoning" && readSignature(block)
    if (!signed) return false
    const rest = message.slice(at + 1).filter((later) => later.signature !== block.signature)
    if (rest.some(({ kind }) => kind === "reasoning")) return true
    if (signed.callIds.length === 0 || ids(rest, "call").some((id) => signed.callIds.includes(id))) return false
    return rest.some(({ kind, text }) => kind !== "text" || digest(text) !== signed.text)
  })
}

function followedIt(reasoning: Block, next: Block | undefined): boolean {
  const signed = readSignature(reasoning)
  if (!signed || next?.role !== "assistant") return false
  if (signed.text !== undefined) return next.kind === "text" && digest(next.text) === signed.text
  return next.kind === "call" && next.id === signed.callIds[0]
}
