// A session between requests, as tools and commands see and change it.

import { recordReply, recordUsage } from "../billing/billing.ts"
import { countCuts } from "../billing/ledger.ts"
import { HISTORY_MS, within } from "../common/async.ts"
import type { PruneInput } from "../pruning/input.ts"
import type { PruningState } from "../pruning/state.ts"
import { buildTranscript, type Transcript } from "../transcript/transcript.ts"
import { isLeftAlone } from "./sessions.ts"
import { inputFor, lookUpSetup, type Runtime, UNKNOWN_SESSION } from "./setup.ts"

/** It holds the history's text, so it must not be kept. */
export type SessionView = {
  sessionID: string
  /** Whether it is a sub-agent that is not pruned. */
  leftAlone: boolean
  /** What the next request would be pruned from, with the last one's usage taken in. */
  input: PruneInput
  /** The whole stored history, compacted away or not. */
  stored: Transcript
  /** Stores a new state, which takes effect at the next request. Call it with no `await` since the view was made. */
  change(state: PruningState): void
  /** Stores the numbers of the messages, so that references about to be shown mean the same after a restart. */
  keepNumbers(): void
}

export async function withView<Result>(
  runtime: Runtime,
  sessionID: string,
  use: (view: SessionView) => Result,
): Promise<Result> {
  const { host, sessions } = runtime
  const session = await sessions.open(sessionID)
  const history = await within(HISTORY_MS, "reading the history", host.history(sessionID))
  const agent = history.agent ?? session.billing.agent ?? ""
  const setup = await lookUpSetup(runtime, session, agent, history.model ?? session.billing.model?.id ?? "")
  const numbering = session.numbering.forStored()
  const stored = buildTranscript(history.all, numbering)
  const billing = recordReply(session.billing, { transcript: stored, host: host.traits, state: session.state })
  if (billing !== session.billing) sessions.saveBilling(session, billing)

  const leftAlone = isLeftAlone(session)
  const next = inputFor({ ...session, numbering }, setup, history.visible)
  const input = { ...next, billing: recordUsage(billing, next) }
  const change = (state: PruningState): void => {
    if (leftAlone) return
    // A state of its own would have a sub-agent pruned unasked, and cost a fork the cuts that it is to inherit.
    if (session.isSubAgent === undefined && !session.known) {
      if (state === session.state) return
      throw new Error(`${UNKNOWN_SESSION}, so nothing was changed.`)
    }
    const ledger = countCuts(session.billing.ledger, session.state.cuts, state.cuts)
    sessions.saveState(session, state)
    sessions.saveBilling(session, { ...session.billing, ledger })
  }
  const keepNumbers = (): void => {
    if (session.unstored || session.numbering.keys.length > session.storedKeys) change(session.state)
  }
  return use({ sessionID, leftAlone, input, stored, change, keepNumbers })
}
