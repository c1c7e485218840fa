// `/dcp forecast`: what the current settings would have saved on this project's recent sessions.

import { setImmediate as nextTurn } from "node:timers/promises"
import { NO_BILLING, recordReply } from "../billing/billing.ts"
import { addTotals, EMPTY_LEDGER, NO_TOTALS, type Totals } from "../billing/ledger.ts"
import { simulatedProvider } from "../billing/simulated-provider.ts"
import { HISTORY_MS, within } from "../common/async.ts"
import { oneLine } from "../common/escape.ts"
import { atMost, paragraphs, seen } from "../common/format.ts"
import { settingsFor } from "../config/resolve.ts"
import { type Model, unlistedModel } from "../providers/model.ts"
import type { SessionRecords } from "../pruning/input.ts"
import { pruneRequest } from "../pruning/prune.ts"
import { UNPRUNED } from "../pruning/state.ts"
import type { Engine } from "../session/engine.ts"
import type { History } from "../session/host.ts"
import { ownPrompt } from "../session/setup.ts"
import { type Message, promptTokens } from "../transcript/message.ts"
import { createNumbering } from "../transcript/numbering.ts"
import { buildTranscript } from "../transcript/transcript.ts"
import { countIn } from "./arguments.ts"
import type { Command, Invocation } from "./command.ts"
import { comparisonLines, formatSaving, problemLines, problemsOf, savingOf } from "./status.ts"

const USUAL_SESSIONS = 10
const MOST_SESSIONS = 100
/** Sessions with no request, such as one opened for this command, do not count, so more are listed. */
const SPARE_SESSIONS = 20
const SESSIONS_SHOWN = 10
const TITLE_CHARS = 32
const PROGRESS_MS = 1000

type ForecastReport = { problems: string[]; sessions: (Totals & { title: string })[]; failures: string[] }

async function forecastReport({ engine, host, sessionID }: Invocation, count: number): Promise<ForecastReport> {
  const report: ForecastReport = { problems: problemsOf(engine, sessionID), sessions: [], failures: [] }
  const listed = await within(HISTORY_MS, "listing the sessions", host.recentSessions(count + SPARE_SESSIONS))
  const seen = new Set<string>()
  let shownAt = Number.NEGATIVE_INFINITY
  for (const [at, { id, title: fullTitle }] of listed.entries()) {
    const done = report.sessions.length
    if (done === count) break
    if (engine.now() - shownAt >= PROGRESS_MS) {
      shownAt = engine.now()
      host.progress(
        sessionID,
        `Forecast: replaying session ${done + 1} of ${Math.min(count, done + listed.length - at)}…`,
      )
    }
    const title = oneLine(fullTitle, TITLE_CHARS)
    try {
      const totals = await replay(
        engine,
        await within(HISTORY_MS, "reading the history", engine.host.history(id)),
        seen,
      )
      if (totals.sums.requests > 0) report.sessions.push({ ...totals, title })
    } catch (error) {
      report.failures.push(`Could not replay "${title}": ${oneLine((error as Error).message, 200)}`)
    }
  }
  return report
}

function forecastText({ problems, sessions, failures }: ForecastReport): string {
  const faults = problemLines([...problems, ...failures])
  if (sessions.length === 0) return paragraphs(faults, "This project has no sessions with requests to replay yet.")
  const { sums } = sessions.reduce<Totals>(addTotals, NO_TOTALS)
  const unpriced = sessions.filter((session) => session.sums.dollars === 0).length
  const rows = sessions.map(
    ({ title, sums: own }) => `${formatSaving(savingOf(own))} ${title}, ${seen(own.requests, "request")}`,
  )
  return paragraphs(
    faults,
    [
      `Forecast: ${seen(sessions.length, "session")} replayed with the current settings`,
      `Would have saved: ${formatSaving(savingOf(sums))}`,
      ...comparisonLines(sums),
      unpriced > 0 && `Prices are unknown for ${seen(unpriced, "session")}.`,
    ],
    atMost(SESSIONS_SHOWN, rows),
    "An estimate, in which the model does just what it did. It leaves out any recalls, repeated reads and summaries that pruning would have caused, as well as sub-agents and the cost of past compactions.",
  )
}

export const forecast: Command = {
  name: "forecast",
  takes: "[n]",
  summary: "savings on your last n sessions",
  run: async (invocation) =>
    forecastText(await forecastReport(invocation, countIn(invocation.argument, MOST_SESSIONS) ?? USUAL_SESSIONS)),
}

/** `seen` holds the requests that other replays have counted, which a fork shares with its source. */
export async function replay(
  { host, config, root, toolTokens }: Engine,
  { all, agent = "" }: History,
  seen: Set<string>,
): Promise<Totals> {
  const numbering = createNumbering([], host.describe)
  const bill = simulatedProvider(buildTranscript(all, numbering))
  const settings = settingsFor(config.settings, agent)
  const own = ownPrompt(settings, toolTokens)
  const models = new Map<string, Model>()
  let records: SessionRecords = { state: UNPRUNED, billing: NO_BILLING }
  let visible: Message[] = []
  let wasCounted = false

  for (const message of all) {
    const { author, usage, time: now, model: id = "" } = message
    if (author === "summary") {
      records = { ...records, billing: recordReply(records.billing, buildTranscript(visible, numbering), host.traits) }
      visible = []
    }
    if (author !== "model" || !usage) {
      visible.push(message)
      continue
    }
    const model = models.get(id) ?? (await host.model(id)) ?? unlistedModel(id)
    models.set(id, model)
    const transcript = buildTranscript(visible, numbering)
    const next = pruneRequest({ ...records, ...own, transcript, settings, root, model, host: host.traits, agent, now })
    visible.push({
      ...message,
      usage: bill({ model, time: now, added: own.ownTokens, sizes: next.request.stepTokens }, usage),
    })
    records = wasCounted ? { ...next, billing: { ...next.billing, ledger: EMPTY_LEDGER } } : next
    const request = `${now} ${message.calls[0]?.id} ${promptTokens(usage)}`
    wasCounted = seen.has(request)
    seen.add(request)
    // Live sessions share this thread.
    await nextTurn()
  }
  return wasCounted
    ? EMPTY_LEDGER
    : recordReply(records.billing, buildTranscript(visible, numbering), host.traits).ledger
}
