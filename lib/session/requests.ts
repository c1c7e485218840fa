// The input and output around each model request: looking things up, calling the pure core, and storing the result.
// Whatever goes wrong here, the request still goes out.

import { recordAside, recordReply } from "../billing/billing.ts"
import { traceOf } from "../common/errors.ts"
import { prunesSubAgent, settingsFor } from "../config/resolve.ts"
import type { Edits } from "../pruning/edits.ts"
import { mediaIn } from "../pruning/media.ts"
import { pruneRequest } from "../pruning/prune.ts"
import { renderRequest } from "../pruning/request.ts"
import { editsForAside, editsForSummary } from "../pruning/side-requests.ts"
import { markEditSent } from "../pruning/state.ts"
import type { Message } from "../transcript/message.ts"
import { logDecision, noticeOf } from "./journal.ts"
import { isKnownToBePruned, isLeftAlone, type Session } from "./sessions.ts"
import { askHost, inputFor, isForSubAgents, lookUpSetup, type Runtime, withheldTools } from "./setup.ts"

export type ModelRequest = {
  sessionID: string
  messages: readonly Message[]
  agent: string
  /** `provider/model`. */
  model: string
  /**
   * - `step`: the conversation goes on, and new cuts may be made.
   * - `aside`: a request beside the conversation that shares its cache, so it gets the same cuts and no new ones.
   * - `summary`: a request of its own for a compaction, which gets as much original text as fits.
   */
  purpose: "step" | "aside" | "summary"
}

export type RequestChanges = {
  edits: Edits
  /** The names of our tools that the request should go without. */
  withheld: readonly string[]
  /** The size that the request must stay below, where the session is pruned and that is known. */
  usable?: number
}

/** Never rejects. After an error the request goes on with the cuts last committed, or failing that as it is. */
export async function handleRequest(runtime: Runtime, request: ModelRequest): Promise<RequestChanges> {
  const { host, sessions, log, config, toolTokens, stoodDown } = runtime
  let withheld = withheldTools(settingsFor(config.settings, request.agent, request.model))
  try {
    const session = await sessions.open(request.sessionID)
    // A stored state keeps a sub-agent pruned whatever the settings say later, as its history may outgrow the window.
    if (isLeftAlone(session) && !stoodDown() && prunesSubAgent(config.settings, request.agent, request.model)) {
      sessions.saveState(session, session.state)
    }
    if (isLeftAlone(session) || (stoodDown() && session.state.cuts.size === 0 && !session.state.tidying)) {
      return { edits: [], withheld: Object.keys(toolTokens) }
    }
    if (session.isSubAgent) withheld = [...withheld, ...Object.keys(toolTokens).filter((tool) => !isForSubAgents(tool))]
    await numberCompactedMessages(runtime, session, request.messages)
    const setup = await lookUpSetup(runtime, session, request.agent, request.model)
    // Nothing is awaited from here on, so no other hook can change the session between reading and storing it.
    const input = inputFor(session, setup, request.messages)
    const { usable } = input.model
    try {
      session.lastStep = undefined
      if (request.purpose === "aside") {
        if (session.billing.model) sessions.saveBilling(session, recordAside(session.billing, input))
        return { edits: editsForAside(input), withheld, usable }
      }
      if (request.purpose === "summary") {
        // The last reply may be in no later request.
        if (session.billing.pending) sessions.saveBilling(session, recordReply(session.billing, input))
        return { edits: editsForSummary(input), withheld }
      }

      const result = pruneRequest(input)
      if (log.enabled) logDecision(log, session.id, input, result)
      if (result.state !== session.state || session.unstored) sessions.saveState(session, result.state)
      if (isKnownToBePruned(session)) sessions.saveBilling(session, result.billing)
      session.lastStep = { media: mediaIn(input.transcript, result.request.edits) }
      // A notice speaks of "the context", and the one on screen is the parent's.
      const notice = session.isSubAgent ? undefined : noticeOf(input, result)
      if (notice) void askHost(log, session, "the notice", host.notify(session.id, notice))
      return { edits: result.request.edits, withheld, usable }
    } catch (error) {
      log.error("engine", `the request goes on as last committed: ${traceOf(error)}`)
      return { edits: renderRequest({ ...input, state: markEditSent(input, session.state) }).edits, withheld, usable }
    }
  } catch (error) {
    log.error("engine", `the request goes on as the host built it: ${traceOf(error)}`)
    return { edits: [], withheld }
  }
}

/** Numbers what a compaction hides before the rest, so that an imported session's references mean what they did. */
async function numberCompactedMessages(
  { host, log }: Runtime,
  session: Session,
  messages: readonly Message[],
): Promise<void> {
  if (session.numbering.keys.length > 0 || !messages.some(({ author }) => author === "summary")) return
  const history = await askHost(log, session, "reading the history", host.history(session.id))
  session.numbering.identify(history?.all ?? [])
}
