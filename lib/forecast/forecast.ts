// Replays sessions one at a time and adds them up. Only sums and a few chosen sessions are kept.

import type { Currency } from "../billing/prices.ts"
import { oneLine } from "../common/escape.ts"
import { type Replay, replay } from "./replay.ts"
import type { Recording } from "./script.ts"
import { type Comparison, savedShare, totalOf } from "./tally.ts"

/** A session that has been found and not yet read. `read` gives undefined for one that is not to be counted. */
export type RecordingSource = { name: string; read(): Promise<Recording | undefined> }

/** The requests of a model, a project or a session that are paid in one currency. */
export type Group = Comparison & { name: string; currency: Currency; sessions: number }

export type SessionGroup = Group & Pick<Replay, "root" | "time" | "contexts">

export type Forecast = {
  /** How many main sessions were replayed, and the times of the first and the last. */
  sessions: number
  from: number
  to: number
  /** Each list has the group with the most requests first. Only `subAgents` has any of sub-agents. */
  totals: Group[]
  models: Group[]
  projects: Group[]
  subAgents: Group[]
  /** The sessions that would have cost more, and the worst of them. */
  losses: Group[]
  worst: SessionGroup[]
  largest: SessionGroup[]
  /** Why sources could not be replayed, a sentence each. */
  failures: string[]
}

export type ForecastOptions = {
  /** Stops after this many main sessions. */
  limit?: number
  /** Is told how many sources have been read and how many sessions replayed, before each source. */
  onProgress?(read: number, replayed: number): void
  onReplay?(replayed: Replay): void
}

const WORST_KEPT = 5
const LARGEST_KEPT = 24
const FAULT_CHARS = 300

const byRequests = (a: Group, b: Group): number => b.plain.requests - a.plain.requests

/** Adds one session's figures to the groups with this name. */
function addTo(groups: Group[], name: string, parts: readonly (Comparison & { currency: Currency })[]): Group[] {
  for (const currency of new Set(parts.map((part) => part.currency))) {
    const own = parts.filter((part) => part.currency === currency)
    const group = groups.find((each) => each.name === name && each.currency === currency)
    if (group) Object.assign(group, totalOf([group, ...own]), { sessions: group.sessions + 1 })
    else groups.push({ name, currency, sessions: 1, ...totalOf(own) })
  }
  return groups.sort(byRequests)
}

const topOf = (kept: number, sessions: SessionGroup[], rank: (session: Group) => number): SessionGroup[] =>
  sessions.sort((a, b) => rank(b) - rank(a)).slice(0, kept)

function addReplay(forecast: Forecast, { title, root, time, contexts, isSubAgent, models }: Replay): void {
  if (isSubAgent) {
    addTo(forecast.subAgents, "", models)
    return
  }
  forecast.sessions++
  forecast.from = Math.min(forecast.from, time)
  forecast.to = Math.max(forecast.to, time)
  addTo(forecast.totals, "", models)
  addTo(forecast.projects, root, models)
  for (const part of models) addTo(forecast.models, part.model, [part])

  // A session that changed currency is shown in the one that most of its requests were paid in.
  const session = { ...(addTo([], title, models)[0] as Group), root, time, contexts }
  forecast.largest = topOf(LARGEST_KEPT, [...forecast.largest, session], ({ plain }) => plain.sent)
  if (savedShare(session) >= 0) return
  addTo(forecast.losses, "", [session])
  forecast.worst = topOf(WORST_KEPT, [...forecast.worst, session], (each) => -savedShare(each))
}

/** A source that fails is named in `failures`, and the rest go on. */
export async function makeForecast(
  sources: Iterable<RecordingSource> | AsyncIterable<RecordingSource>,
  options: ForecastOptions = {},
): Promise<Forecast> {
  const forecast: Forecast = {
    sessions: 0,
    from: Number.POSITIVE_INFINITY,
    to: 0,
    totals: [],
    models: [],
    projects: [],
    subAgents: [],
    losses: [],
    worst: [],
    largest: [],
    failures: [],
  }
  let read = 0
  for await (const source of sources) {
    if (forecast.sessions === options.limit) break
    options.onProgress?.(read++, forecast.sessions)
    let replayed: Replay | undefined
    try {
      const recording = await source.read()
      replayed = recording && (await replay(recording))
    } catch (error) {
      forecast.failures.push(
        oneLine(`Could not replay ${source.name}: ${oneLine((error as Error).message, FAULT_CHARS)}`),
      )
    }
    if (!replayed) continue
    addReplay(forecast, replayed)
    options.onReplay?.(replayed)
  }
  return forecast
}
