// A child session's status and figures, derived from what the host has stored.

import { type Message, promptTokens } from "../transcript/message.ts"
import { estimateTokens } from "../transcript/tokens.ts"
import type { ChildSession, Work } from "./port.ts"
import type { Slot } from "./slots.ts"

type ChildStatus = "pending" | "running" | "completed" | "error" | "cancelled"

/** `name`, `agent` and `reason` are foreign text: pass them through `oneLine` before showing them. */
export type ChildReport = {
  id: string
  name: string
  agent: string
  origin: "task" | "spawn"
  status: ChildStatus
  /** Why it failed or was cancelled, where that is known. */
  reason?: string
  durationMs: number
  /** Summed over its requests. `input` includes cached tokens and `output` includes reasoning. */
  tokens: { input: number; output: number }
  /** Dollars. */
  cost: number
  /** Tokens by which its own context grew, less the report that the parent got. */
  keptOutTokens: number
}

const textsOf = (messages: readonly Message[]): string[] =>
  messages.flatMap(({ author, text }) => (author === "model" && text.trim()) || [])

/** The child's closing answer. */
export const reportOf = (messages: readonly Message[]): string => textsOf(messages).at(-1) ?? ""

export const assistantText = (messages: readonly Message[]): string => textsOf(messages).join("\n\n")

function statusOf(
  { running, record: { cancelled } }: ChildSession,
  work: Work,
): Pick<ChildReport, "status" | "reason"> {
  const promptedAt = work.messages.findLast(({ author }) => author === "user")?.time
  if (running) return { status: "running" }
  if (cancelled && cancelled.at >= (promptedAt ?? 0)) return { status: "cancelled", reason: cancelled.reason }
  if (work.ending === "unfinished") return { status: "error", reason: "OpenCode stopped before it had finished" }
  return { status: work.ending, reason: work.reason }
}

/** The first request holds the system prompt and the task, which the parent would not have needed a second time. */
function growthOf(messages: readonly Message[]): number {
  const usages = messages.flatMap(({ author, usage }) => (author === "model" && usage ? [usage] : []))
  let [growth, before] = [0, usages[0] ? promptTokens(usages[0]) : 0]
  for (const usage of usages) {
    // A compaction shrinks the context, but what it had held was still kept out.
    growth += Math.max(0, promptTokens(usage) - before)
    before = promptTokens(usage)
  }
  return growth + (usages.at(-1)?.output ?? 0)
}

export const nameOf = ({ record, title }: ChildSession): string => record.name ?? title

export function childReport(
  child: ChildSession,
  work: Work,
  options: { now: number; reportChars: number },
): ChildReport {
  const { id, agent, record, createdAt, running, cost } = child
  const usages = work.messages.flatMap(({ usage }) => usage ?? [])
  const origin = record.name === undefined ? "task" : "spawn"
  const returned = running ? "" : reportOf(work.messages).slice(0, origin === "spawn" ? options.reportChars : undefined)
  return {
    id,
    name: nameOf(child),
    agent,
    origin,
    ...statusOf(child, work),
    durationMs: Math.max(0, (running ? options.now : work.lastActiveAt) - createdAt),
    tokens: {
      input: usages.reduce((sum, usage) => sum + promptTokens(usage), 0),
      output: usages.reduce((sum, usage) => sum + usage.output + usage.reasoning, 0),
    },
    cost,
    keptOutTokens: Math.max(0, growthOf(work.messages) - estimateTokens(returned)),
  }
}

/** A spawn that waits for approval, and so has no session yet. */
export const pendingReport = ({ pendingID, plan, takenAt }: Slot, now: number): ChildReport => ({
  id: pendingID,
  name: plan.name,
  agent: plan.agent,
  origin: "spawn",
  status: "pending",
  durationMs: now - takenAt,
  tokens: { input: 0, output: 0 },
  cost: 0,
  keptOutTokens: 0,
})
