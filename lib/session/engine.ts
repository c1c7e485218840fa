// The host-neutral plugin: what adapters call for each request, and what tools and commands work through.

import type { ProviderError } from "../providers/rejection.ts"
import { markerOpening } from "../pruning/digests/wording.ts"
import type { Edits } from "../pruning/edits.ts"
import { pointerOpening } from "../tidy/wording.ts"
import { tagOf } from "../transcript/transcript.ts"
import { snapshotMessages } from "./journal.ts"
import { handleRejection } from "./rejections.ts"
import { handleRequest, type ModelRequest, type RequestChanges } from "./requests.ts"
import { createSessions, isLeftAlone } from "./sessions.ts"
import { permittedTools, type Runtime, systemNoteFor } from "./setup.ts"
import { type SessionView, withView } from "./view.ts"

export type EngineOptions = Omit<Runtime, "sessions" | "now" | "stoodDown"> & { now?: () => number }

/** A `pointer` stands for lines that the request shows elsewhere. Any other marker stands for a cut. */
type Marker = "pointer" | { ref: string; canRecall: boolean }

export type Engine = Readonly<Required<EngineOptions>> & {
  /** The changes to a model request. Never rejects. */
  prune(request: ModelRequest): Promise<RequestChanges>
  /** Learns from a provider's error. Resolves to whether the request would pass if it were built anew. Never rejects. */
  rejected(sessionID: string, error: ProviderError): Promise<boolean>
  /** The system note, or undefined for a session that gets none. By default for the last request's agent. */
  note(sessionID: string, agent?: string): Promise<string | undefined>
  /** Undefined where the session cannot be looked up. */
  isSubAgent(sessionID: string): Promise<boolean | undefined>
  /** The first marker of this session that a text holds. */
  markerIn(sessionID: string, text: string): Promise<Marker | undefined>
  /** Takes in the usage of the last request of a turn that has ended. */
  endTurn(sessionID: string): Promise<void>
  /** Gives `use` the session as it stands. Rejects where the host fails. */
  withView<Result>(sessionID: string, use: (view: SessionView) => Result): Promise<Result>
  /** From now on nothing is pruned or added, for this reason. */
  standDown(reason: string): void
  stoodDown(): string | undefined
  remove(sessionID: string): void
  flush(): void
}

async function markerIn(runtime: Runtime, sessionID: string, text: string): Promise<Marker | undefined> {
  const session = await runtime.sessions.open(sessionID)
  const tag = tagOf(session.numbering.keys[0] ?? 0)
  if (text.includes(pointerOpening(tag))) return "pointer"
  const opening = markerOpening(tag)
  const issued = session.state.commits > 0 || session.state.reminders.length > 0
  const ref = (issued ? text.split(opening).slice(1) : [])
    .map((rest) => /^\d{1,9}[a-z]{0,3}/.exec(rest)?.[0])
    .find(Boolean)
  if (!ref) return undefined
  return { ref, canRecall: (await permittedTools(runtime, session, session.billing.agent ?? "")).includes("recall") }
}

async function keepSnapshot(
  runtime: Runtime,
  { sessionID, agent, model, messages }: ModelRequest,
  edits: Edits,
): Promise<void> {
  if (isLeftAlone(await runtime.sessions.open(sessionID))) return
  const systemNote = await systemNoteFor(runtime, sessionID, agent)
  runtime.log.snapshot(sessionID, { model, agent, systemNote, messages: snapshotMessages(messages, edits) })
}

export function createEngine(options: EngineOptions): Engine {
  const { host, store, log, now = Date.now } = options
  const sessions = createSessions(host, store, log)
  let stoodDown: string | undefined
  const runtime: Runtime = { ...options, sessions, now, stoodDown: () => stoodDown }

  return {
    ...options,
    now,
    async prune(request) {
      const changes = await handleRequest(runtime, request)
      if (log.enabled && request.purpose === "step") await keepSnapshot(runtime, request, changes.edits)
      return changes
    },
    rejected: (sessionID, error) => handleRejection(runtime, sessionID, error),
    note: (sessionID, agent) => systemNoteFor(runtime, sessionID, agent),
    isSubAgent: async (sessionID) => (await sessions.open(sessionID)).isSubAgent,
    markerIn: (sessionID, text) => markerIn(runtime, sessionID, text),
    endTurn: async (sessionID) => {
      if ((await sessions.open(sessionID)).billing.pending) await withView(runtime, sessionID, sessions.flush)
    },
    withView: (sessionID, use) => withView(runtime, sessionID, use),
    standDown: (reason) => {
      stoodDown = reason
    },
    stoodDown: runtime.stoodDown,
    remove: sessions.remove,
    flush: sessions.flush,
  }
}
