// `/dcp forecast`: what the current settings would have saved on this project's recent sessions.

import { HISTORY_MS, within } from "../common/async.ts"
import { quoted } from "../common/escape.ts"
import { paragraphs } from "../common/format.ts"
import type { RecordingSource } from "../forecast/forecast.ts"
import type { Recording } from "../forecast/script.ts"
import { unlistedModel } from "../providers/listing.ts"
import type { Engine } from "../session/engine.ts"
import { correctModel } from "../session/lessons.ts"
import { countIn } from "./arguments.ts"
import type { Command, Invocation, ListedSession } from "./command.ts"
import { problemLines, problemsOf } from "./status.ts"

const USUAL_SESSIONS = 10
const MOST_SESSIONS = 100
/** Sessions with no request, such as one opened for this command, do not count, so more are listed. */
const SPARE_SESSIONS = 20
const PROGRESS_MS = 1000

export async function recordingOf(engine: Engine, session: ListedSession, isSubAgent: boolean): Promise<Recording> {
  const { host, config, store, root, toolTokens } = engine
  const { all, agent } = await within(HISTORY_MS, "reading the history", host.history(session.id))
  return {
    title: session.title,
    root,
    isSubAgent,
    agent,
    messages: all,
    countFrom: session.createdAt,
    host,
    settings: config.settings,
    toolTokens,
    modelFor: async (model) => correctModel((await host.model(model)) ?? unlistedModel(model), config.settings, store),
  }
}

const sourceOf = (engine: Engine, session: ListedSession, isSubAgent: boolean): RecordingSource => ({
  name: quoted(session.title),
  read: () => recordingOf(engine, session, isSubAgent),
})

async function run({ engine, extension, host, sessionID, argument }: Invocation): Promise<string> {
  const limit = countIn(argument, MOST_SESSIONS) ?? USUAL_SESSIONS
  // These are loaded on first use, so that OpenCode starts no slower for them.
  const { makeForecast } = await import("../forecast/forecast.ts")
  const { forecastText } = await import("../forecast/text.ts")
  const listed = await within(HISTORY_MS, "listing the sessions", host.recentSessions(limit + SPARE_SESSIONS))
  let shownAt = Number.NEGATIVE_INFINITY
  let read = 0
  function onProgress(_: number, replayed: number): void {
    if (engine.now() - shownAt < PROGRESS_MS) return
    shownAt = engine.now()
    const expected = Math.min(limit, replayed + listed.length - read)
    host.progress(sessionID, `Forecast: replaying session ${replayed + 1} of ${expected}…`)
  }
  /** Sub-agents come before their session, since the forecast ends with the last session that it counts. */
  async function* sources(): AsyncIterable<RecordingSource> {
    for (const session of listed) {
      const subAgents = await within(HISTORY_MS, "listing the sub-agents", extension.subAgents(session.id))
      yield* subAgents.map((subAgent) => sourceOf(engine, subAgent, true))
      yield sourceOf(engine, session, false)
      read++
    }
  }
  const made = await makeForecast(sources(), { limit, onProgress })
  return paragraphs(
    problemLines([...problemsOf(engine, sessionID), ...made.failures]),
    made.sessions === 0 ? "This project has no sessions with requests to replay yet." : forecastText(made),
  )
}

export const forecast: Command = { name: "forecast", takes: "[n]", summary: "savings on your last n sessions", run }
