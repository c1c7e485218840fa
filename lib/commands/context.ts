// `/dcp context`: what the next request is made of.

import { oneLine } from "../common/escape.ts"
import { bar, formatShare, formatTokens, paragraphs, tokenRow } from "../common/format.ts"
import { callTokens, type Edits } from "../pruning/edits.ts"
import { pruneRequest } from "../pruning/prune.ts"
import type { SessionView } from "../session/view.ts"
import type { Transcript } from "../transcript/transcript.ts"
import { AUTHORS, refLabel } from "./arguments.ts"
import type { Command } from "./command.ts"
import { type Status, statusOf } from "./status.ts"

type TokenRow = { label: string; tokens: number }

export type ContextReport = Status & { window: number; categories: TokenRow[]; largest: TokenRow[] }

const TOOLS_SHOWN = 8
const LARGEST_SHOWN = 5
const WINDOW_BAR = 30
const CATEGORY_BAR = 12

/** Everything in the request, each with its category. A marker has no reference of its own. */
type ContextItem = { category: string; isTool?: boolean; ref?: string; tokens: number }

function itemsOf({ steps }: Transcript, edits: Edits): ContextItem[] {
  return steps.flatMap(({ message, facts, number, position, calls }): ContextItem[] => {
    const edit = edits[position]
    if (edit === "drop") return []
    return [
      { category: AUTHORS[message.author], ref: calls.length > 0 ? undefined : `${number}`, tokens: facts.textTokens },
      { category: "reasoning", ref: facts.thoughtRef, tokens: edit?.dropReasoning ? 0 : facts.reasoningTokens },
      ...calls.flatMap((call, at) => {
        const change = edit?.calls[at]
        if (change === "drop") return []
        const own = change?.result === undefined ? callTokens(call, { args: change?.args, tidied: change?.tidied }) : 0
        return [
          { category: oneLine(call.raw.tool, 30), isTool: true, ref: call.facts.ref, tokens: own },
          { category: "markers of cuts", tokens: callTokens(call, change) - own },
        ]
      }),
    ]
  })
}

const largestFirst = (a: { tokens: number }, b: { tokens: number }): number => b.tokens - a.tokens

function byCategory(items: readonly ContextItem[]): TokenRow[] {
  const totals = new Map<string, number>()
  for (const { category, tokens } of items) totals.set(category, (totals.get(category) ?? 0) + tokens)
  return [...totals].map(([label, tokens]) => ({ label, tokens })).sort(largestFirst)
}

export function contextReport(view: SessionView): ContextReport {
  const { transcript, billing, model } = view.input
  const next = pruneRequest(view.input)
  const items = itemsOf(transcript, next.uncommitted.edits)
    .filter(({ tokens }) => tokens > 0)
    .map((item) => ({ ...item, tokens: billing.scale * item.tokens }))
  const tools = byCategory(items.filter(({ isTool }) => isTool))
  const rest = tools.slice(TOOLS_SHOWN).map(({ tokens }) => ({ category: "other tools", tokens }))
  const label = ({ ref = "", category, isTool }: ContextItem): string =>
    isTool || category === "reasoning" ? refLabel(transcript, ref) : `#${ref} ${category} message`
  return {
    ...statusOf(view, next),
    window: model.window,
    categories: [
      { label: "system and tool list", tokens: Math.max(0, billing.overhead) },
      ...byCategory(items.filter(({ isTool }) => !isTool)),
      ...tools.slice(0, TOOLS_SHOWN),
      ...byCategory(rest),
    ],
    largest: items
      .filter(({ ref }) => ref)
      .sort(largestFirst)
      .slice(0, LARGEST_SHOWN)
      .map((item) => ({ label: label(item), tokens: item.tokens })),
  }
}

function contextText({ size, usable, window, cut, categories, largest }: ContextReport): string {
  if (size === 0) return "The context is empty: this session has made no request yet."
  const row = ({ label, tokens }: TokenRow): string => `${bar(tokens, size, CATEGORY_BAR)} ${tokenRow(tokens, label)}`
  return paragraphs(
    window > 0
      ? [
          `Context: ${formatTokens(size)} of ${formatTokens(window)} tokens`,
          `${bar(size, window, WINDOW_BAR)} ${formatShare(size, window)}`,
          `Room before compaction: ${formatTokens(Math.max(0, usable - size))}`,
        ]
      : `Context: ${formatTokens(size)} tokens. The size of this model's window is unknown.`,
    [...categories, { label: "cut, and not sent", tokens: cut }].map(row),
    ["Largest items:", ...largest.map(({ tokens, label }) => tokenRow(tokens, label))],
  )
}

export const context: Command = {
  name: "context",
  summary: "what fills the window",
  run: ({ engine, sessionID }) =>
    engine.withView(sessionID, (view) => {
      view.keepNumbers()
      return contextText(contextReport(view))
    }),
}
