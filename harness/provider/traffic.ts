// The record of a request, and the questions that tests ask of a list of them.
import type { UnboundThinking } from "./binding.ts"
import { type Block, fingerprint, type Prompt, piecesOf } from "./prompt.ts"
import type { Usage } from "./reply.ts"
import type { Refusal } from "./rules.ts"

export type RequestKind = "step" | "title" | "compaction"

export interface Recorded extends Prompt {
  kind: RequestKind
  sessionId: string
  parentId?: string
  /** The body as it was sent. */
  raw: string
  bytes: number
  /** Size of the prompt, without thinking that was dropped. */
  tokens: number
  /** Thinking that a model which binds it to the prefix dropped, or refused. */
  unbound: UnboundThinking[]
  /** All zero, like `dollars`, until the request is answered. */
  usage: Usage
  dollars: number
  refusal?: Refusal
  /** The client hung up before the reply ended. */
  aborted: boolean
}

/** Whether `next` repeats all of `previous`, tools and system prompt included, and only adds to its end. */
export function isExtension(previous: Prompt, next: Prompt): boolean {
  const now = piecesOf(next).map(fingerprint)
  return piecesOf(previous).every((piece, at) => fingerprint(piece) === now[at])
}

/** The requests that do not extend the one before. */
export function rewrites<Request extends Prompt>(requests: Request[]): Request[] {
  return requests.filter((request, at) => !isExtension(requests[at - 1] ?? request, request))
}

export function totals(requests: Recorded[]): { bytes: number; tokens: number; dollars: number; rewrites: number } {
  const sum = (key: "bytes" | "tokens" | "dollars"): number => requests.reduce((total, each) => total + each[key], 0)
  return { bytes: sum("bytes"), tokens: sum("tokens"), dollars: sum("dollars"), rewrites: rewrites(requests).length }
}

/** Reasoning that one request left out and a later one sent again. */
export function reasoningPutBack(requests: Prompt[]): Block[] {
  const lastSent = new Map<string, number>()
  return requests.flatMap((request, at) =>
    request.blocks.filter((block) => {
      if (block.kind !== "reasoning") return false
      const before = lastSent.get(fingerprint(block)) ?? at
      lastSent.set(fingerprint(block), at)
      return before < at - 1
    }),
  )
}

/** The text of the conversation, or of its blocks of one kind. The system prompt is no part of it. */
export function textOf(prompt: Prompt, kind?: Block["kind"]): string {
  return prompt.blocks.flatMap((block) => (!kind || block.kind === kind ? [block.text] : [])).join("\n")
}

export function systemOf(prompt: Prompt): string {
  return prompt.system.map((block) => block.text).join("\n")
}

/** The results of the newest step's calls, as the model sees them. */
export function newestResults(prompt: Prompt): string[] {
  const newest = prompt.blocks.slice(prompt.blocks.findLastIndex((block) => block.role === "assistant") + 1)
  return newest.filter((block) => block.kind === "result").map((block) => block.text)
}
