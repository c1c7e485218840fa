// `/dcp stats`: what was cut and saved, in this session and in all.

import {
  addTotals,
  DAYS_KEPT,
  type Ledger,
  recentCosts,
  type Sums,
  type Totals,
  withScaledCuts,
} from "../billing/ledger.ts"
import { WHAT_IS_COUNTED } from "../billing/prices.ts"
import { counted, formatDollars, formatShare, formatTokens, paragraphs, sentence, sparkline } from "../common/format.ts"
import type { Engine } from "../session/engine.ts"
import type { SessionView } from "../session/view.ts"
import { CUT_KINDS, REASONS } from "../strategies/table.ts"
import type { Command } from "./command.ts"
import { currenciesIn, formatSaving, problemLines, problemsOf, type Status, statusOf } from "./status.ts"
import { LEFT_ALONE, subAgentLines } from "./sub-agents.ts"

type StatsReport = {
  problems: string[]
  /** Absent for a sub-agent that is not pruned. */
  session?: { ledger: Ledger; status: Status }
  all: Totals & { sessions: number }
  now: number
}

function statsReport(engine: Engine, view: SessionView): StatsReport {
  const ledger = withScaledCuts(view.input.billing.ledger, view.input.billing.scale)
  const others = engine.store.totalsBesides(view.sessionID)
  return {
    problems: problemsOf(engine, view.sessionID),
    session: view.leftAlone ? undefined : { ledger, status: statusOf(view) },
    all: { ...addTotals(others, ledger), sessions: others.sessions + (ledger.sums.requests > 0 ? 1 : 0) },
    now: view.input.now,
  }
}

const against = (real: string, unpruned: string): string => `${real}, against ${unpruned} unpruned`

function sizeLines(sums: Sums): string[] {
  const { requests, unprunedRequests, sent, unpruned, cacheRead, unprunedCacheRead, compactions, compactionsAvoided } =
    sums
  const tokens = (real: number, other: number): string => against(`${formatTokens(real)} tokens`, formatTokens(other))
  return [
    `Not read from the cache: ${tokens(sent - cacheRead, unpruned - unprunedCacheRead)}`,
    `Typical context: ${tokens(sent / requests, unpruned / Math.max(1, unprunedRequests))}`,
    `Compactions: ${against(`${compactions}`, `${compactions + compactionsAvoided}`)}`,
  ]
}

/** The saving comes first where every request had a price. Otherwise the sizes matter more, and come first. */
function totalsLines({ sums, cut, tidied }: Totals): (string | false)[] {
  const { requests, sent, dollars, unprunedDollars, cacheRead, recalls, rereads, failedEdits } = sums
  if (requests === 0) return []
  const allPriced = currenciesIn(sums).every((currency) => currency === "money")
  const cost = against(formatDollars(dollars), formatDollars(unprunedDollars))
  const saving = [
    `Net saved: ${formatSaving(sums)}`,
    dollars > 0 && `${allPriced ? "Cost" : "Cost of priced models"}: ${cost}`,
  ]
  const reasons = REASONS.filter((reason) => cut[reason]).sort((a, b) => (cut[b] ?? 0) - (cut[a] ?? 0))
  return [
    ...(allPriced ? [...saving, ...sizeLines(sums)] : [...sizeLines(sums), ...saving]),
    `After a cut: ${counted(rereads, "file")} read again, ${counted(failedEdits, "edit")} failed`,
    `${counted(requests, "request")}, ${formatShare(cacheRead, sent)} cache hits, ${counted(recalls, "recall")}`,
    `Tokens cut: ${reasons.map((reason) => `${formatTokens(cut[reason] ?? 0)} ${CUT_KINDS[reason].label}`).join(", ") || "none"}`,
    tidied > 0 && `Tokens tidied before sending: ${formatTokens(tidied)}`,
  ]
}

/** Narrow enough for a toast. */
const TREND_WIDTH = 32

function trendLines(trend: Ledger["trend"]): string[] {
  if (trend.length < 2) return []
  const width = Math.min(TREND_WIDTH, trend.length)
  const points = Array.from({ length: width }, (_, at) => trend[Math.round((at * (trend.length - 1)) / (width - 1))])
  const top = Math.max(...trend.flat())
  const lines = ["sent", "unpruned"].map((label, series) => {
    const sizes = points.map((point) => point?.[series] ?? 0)
    return `${sparkline(sizes, top)} ${formatTokens(sizes.at(-1) ?? 0)} ${label}`
  })
  return ["Context per request:", ...lines]
}

function waitingLine({ waiting: { tokens, due, why }, paused }: Status): string {
  if (tokens === 0) return paused ? `Paused: ${sentence(paused)}` : "Waiting: nothing is ready to be cut."
  return `Waiting: ${formatTokens(tokens)} tokens${due ? ", which go at the next request" : ""}. ${sentence(why)}`
}

function statsText({ problems, session, all, now }: StatsReport, subAgents: readonly string[]): string {
  const own = !session
    ? [LEFT_ALONE]
    : session.ledger.sums.requests === 0
      ? ["No requests yet, so nothing is cut or saved.", waitingLine(session.status)]
      : [...totalsLines(session.ledger), waitingLine(session.status)]
  return paragraphs(
    problemLines(problems),
    ["Secateur: this session", ...own],
    trendLines(session?.ledger.trend ?? []),
    subAgents,
    [`All sessions (${all.sessions})`, ...totalsLines(all)],
    all.sessions > 0 && [
      `Net saved today: ${formatSaving(recentCosts(all, 1, now))}`,
      `In the last ${DAYS_KEPT} days: ${formatSaving(recentCosts(all, DAYS_KEPT, now))}`,
    ],
    currenciesIn(all.sums).map((currency) => WHAT_IS_COUNTED[currency]),
  )
}

export const stats: Command = {
  name: "stats",
  summary: "what was cut and saved",
  async run(invocation) {
    const { engine, sessionID } = invocation
    const subAgents = await subAgentLines(invocation, sessionID)
    return engine.withView(sessionID, (view) => statsText(statsReport(engine, view), subAgents))
  },
}
