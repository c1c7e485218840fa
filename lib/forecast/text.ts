// A forecast in words: the phrases that all its forms share, and the report as plain text.

import { CURRENCY_NAMES, type Currency, WHAT_IS_COUNTED } from "../billing/prices.ts"
import { oneLine } from "../common/escape.ts"
import { atMost, counted, formatDollars, formatTokens, paragraphs } from "../common/format.ts"
import { sum } from "../common/numbers.ts"
import type { Forecast, Group } from "./forecast.ts"
import { savedShare, type Tally, totalOf, typicalContext } from "./tally.ts"

const UNKNOWABLE =
  "This is an estimate: the model is taken to write just what it wrote, after fetching again what it needed and could no longer see. It cannot know whether the model would have worked better or worse, or when a provider's cache would have missed."

/** What a reader must know to judge the figures. */
export const caveatsOf = ({ totals }: Forecast): string[] => [
  UNKNOWABLE,
  ...totals.flatMap(({ currency }) => WHAT_IS_COUNTED[currency] ?? []),
]

/** A saving as `23% less`, and a loss as `0.8% more`. */
export function formatChange(saved: number): string {
  const percent = Math.abs(100 * saved)
  if (percent < 0.05) return "no change"
  return `${percent.toFixed(percent < 9.95 ? 1 : 0)}% ${saved < 0 ? "more" : "less"}`
}

export const formatCost = (currency: Currency, { cost }: Pick<Tally, "cost">): string =>
  currency === "money" ? formatDollars(cost) : formatTokens(cost)

const unitOf = (currency: Currency): string => (currency === "money" ? "" : ` ${currency}`)

export const formatCosts = ({ currency, plain, pruned }: Group): string =>
  `${formatCost(currency, plain)} → ${formatCost(currency, pruned)}${unitOf(currency)}`

export const sessionsIn = (groups: readonly Group[]): number => sum(groups.map(({ sessions }) => sessions))

export function summaryOf({ sessions, totals }: Forecast): string {
  const { requests, fetches } = totalOf(totals).plain
  return `${counted(sessions, "session")} and ${counted(requests - fetches, "request")} replayed`
}

/** The projects under the last two folders of their paths, which tell them apart and seldom hold a user's name. */
export const projectsOf = ({ projects }: Forecast): Group[] =>
  projects.map((project) => ({ ...project, name: project.name.split(/[/\\]/).filter(Boolean).slice(-2).join("/") }))

export function lossSentence({ losses, sessions }: Forecast): string {
  if (losses.length === 0) return "No session would have cost more."
  const amounts = losses.map(({ currency, plain, pruned }) => {
    return `${formatCost(currency, { cost: pruned.cost - plain.cost })}${unitOf(currency)}`
  })
  return `${sessionsIn(losses)} of ${counted(sessions, "session")} would have cost more, by ${amounts.join(" and ")} in all.`
}

export function subAgentSentence({ subAgents }: Forecast): string | undefined {
  const costs = subAgents.map((group) => `${formatCosts(group)} in ${counted(group.sessions, "session")}`)
  if (costs.length === 0) return undefined
  return `Sub-agents, which are not in the figures above: ${costs.join("; ")}. They are pruned only where subagents.prune says so.`
}

const NAME_CHARS = 60
const GROUPS_SHOWN = 10
const SESSIONS_SHOWN = 5

const groupLine = (group: Group, name: string, count: string): string =>
  `  ${formatChange(savedShare(group)).padStart(9)}  ${name}: ${formatCosts(group)}, ${count}`

const groupLines = (groups: readonly Group[]): string[] =>
  atMost(
    GROUPS_SHOWN,
    groups.map((group) => groupLine(group, oneLine(group.name) || "(unknown)", counted(group.sessions, "session"))),
  )

const sessionLines = (sessions: readonly Group[]): string[] =>
  sessions
    .slice(0, SESSIONS_SHOWN)
    .map((session) => groupLine(session, oneLine(session.name, NAME_CHARS), counted(session.plain.requests, "request")))

/** For a forecast of at least one session. Pairs of figures are with no plugin, then with it. */
export function forecastText(forecast: Forecast): string {
  const { totals, models, projects, largest, worst } = forecast
  const { plain, pruned } = totalOf(totals)
  const tokens = (label: string, of: (tally: Tally) => number): string =>
    `${label}: ${formatTokens(of(plain))} → ${formatTokens(of(pruned))} tokens`
  return paragraphs(
    `Forecast: ${summaryOf(forecast)}, without → with Secateur`,
    [
      ...totals.map(
        (total) =>
          `${CURRENCY_NAMES[total.currency]}: ${formatChange(savedShare(total))}, ${formatCosts(total)}, over ${counted(total.sessions, "session")}`,
      ),
      tokens("Typical context", typicalContext),
      tokens("Largest context", (tally) => tally.largest),
      tokens("Not read from the cache", (tally) => tally.uncached),
      `Compactions: ${plain.compactions} → ${pruned.compactions}`,
      `Steps to fetch something again, charged above: ${plain.fetches} → ${pruned.fetches}`,
    ],
    ["By model", ...groupLines(models)],
    projects.length > totals.length && ["By project", ...groupLines(projectsOf(forecast))],
    ["Largest sessions", ...sessionLines(largest)],
    [lossSentence(forecast), ...sessionLines(worst)],
    subAgentSentence(forecast),
    caveatsOf(forecast),
  )
}
