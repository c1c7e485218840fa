// What both host versions store alike about messages and calls.

import { promptTokens, type ToolCall, type Usage } from "../transcript/message.ts"

/** Where a tool of ours keeps the whole of a text that it returned shortened. */
export const FULL_TEXT_KEY = "fullText"

export const NONE: readonly never[] = []

export const joined = (text: string | undefined, more: string): string => (text ? `${text}\n\n${more}` : more)

/** A model's limits, in tokens. */
export type Limits = { context?: number; input?: number; output?: number }

type Tokens = { input: number; output: number; reasoning?: number; cache?: { read: number; write: number } }

export function usageOf(tokens: Tokens | undefined): Usage | undefined {
  if (!tokens?.cache || tokens.input + tokens.cache.read + tokens.cache.write === 0) return undefined
  const { input, output, reasoning = 0, cache } = tokens
  return { input, cacheRead: cache.read, cacheWrite: cache.write, output, reasoning }
}

/** What the metadata of a finished call tells. */
export function detailsOf(
  metadata: Readonly<Record<string, unknown>> | undefined,
): Pick<ToolCall, "fullResult" | "exitCode"> {
  const { exit, [FULL_TEXT_KEY]: fullText } = metadata ?? {}
  return {
    fullResult: typeof fullText === "string" ? fullText : undefined,
    exitCode: typeof exit === "number" ? exit : undefined,
  }
}

/** The messages of a pending undo stay stored until the next prompt deletes them. */
export function withoutUndone<Stored>(messages: Stored[], startsUndo: (message: Stored) => boolean): Stored[] {
  const start = messages.findIndex(startsUndo)
  return start < 0 ? messages : messages.slice(0, start)
}

/** The two halves of `provider/model`. A model's own id can hold slashes. */
export function splitModel(model: string): [provider: string, id: string] {
  const slash = model.indexOf("/")
  return [model.slice(0, slash), model.slice(slash + 1)]
}

/** The prompt tokens among a session's totals. */
export function sentTokensOf(totals: Tokens | undefined): number {
  const usage = usageOf(totals)
  return usage ? promptTokens(usage) : 0
}

/**
 * The repository that holds a session's directory, or else the directory. Outside a repository both hosts report "/".
 */
export const projectRoot = (worktree: string | undefined, directory: string): string =>
  worktree && worktree !== "/" ? worktree : directory
