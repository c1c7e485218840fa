// OpenCode's permission rules as both versions apply them: matching a rule, and asking the user about a tool call.

import { whenAborted } from "../common/async.ts"
import { Refusal } from "../common/errors.ts"
import type { Tool, ToolRun } from "../tools/tool.ts"

export type Rule = { permission: string; pattern: string; action: "allow" | "ask" | "deny" }

/** The host lets `git *` match a bare `git` too. */
export const formsOf = (pattern: string): string[] =>
  pattern.endsWith(" *") ? [pattern.slice(0, -2), pattern] : [pattern]

export function matchesWildcard(value: string, pattern: string): boolean {
  if (pattern === "*" || pattern === value) return true
  if (!/[*?]/.test(pattern)) return false
  const sources = formsOf(pattern).map((form) =>
    form
      .replace(/[.+^${}()|[\]\\]/g, "\\$&")
      .replaceAll("*", ".*")
      .replaceAll("?", "."),
  )
  return new RegExp(`^(?:${sources.join("|")})$`, "s").test(value)
}

/** A tool leaves the request when its last rule denies it outright. */
export const offeredUnder = (rules: readonly Rule[], tools: readonly string[]): string[] =>
  tools.filter((tool) => {
    const rule = rules.findLast(({ permission }) => matchesWildcard(tool, permission))
    return rule?.action !== "deny" || rule.pattern !== "*"
  })

/** Whether a rule is the user's decision about a tool. A blanket allow is not. */
export const decidesAbout = (tool: string, permission: string, action: unknown): boolean =>
  matchesWildcard(tool, permission) && (permission !== "*" || action !== "allow")

/** The host's own sub-agent that is denied every tool but those it names, and so would not get `recall`. */
export const EXPLORE_AGENT = "explore"

/** The permission that governs the tools of an MCP server. */
export const serverPermission = (name: string): string => `${name.replace(/[^\w-]/g, "_")}_*`

/** `always` is the pattern that the user can approve for good. */
export type Ask = (question: { permission: string; pattern: string; always: string }) => Promise<void>

/** Asks the user for permission. The host never settles its question after an abort, so the signal ends the wait. */
export const authorizer =
  (tool: Tool, signal: AbortSignal, ask: Ask): ToolRun["authorize"] =>
  async ({ permission = tool.name, pattern = "*" } = {}) => {
    const question = { permission, pattern, always: permission === tool.name ? "*" : pattern }
    if (!signal.aborted) await Promise.race([ask(question), whenAborted(signal)])
    if (signal.aborted) throw new Refusal("The call was aborted.")
  }
