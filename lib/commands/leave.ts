// `/dcp leave`: readies every session to go on without the plugin.
//
// A pruned history can be several times the window, and OpenCode 1 can then neither send nor compact it. So the results
// that we had cut are marked as the host marks those that it prunes itself, which is free and keeps their text. Only a
// session that would still not fit is compacted.

import { promptSize } from "../billing/calibration.ts"
import { oneLine } from "../common/escape.ts"
import { counted, paragraphs } from "../common/format.ts"
import { sum } from "../common/numbers.ts"
import type { PruneInput } from "../pruning/input.ts"
import type { Store } from "../session/store.ts"
import { removesCall } from "../strategies/table.ts"
import { CLEARED_RESULT_TOKENS } from "../transcript/facts.ts"
import { storedTokens } from "../transcript/transcript.ts"
import type { CallPlace, Command, Handover, Invocation } from "./command.ts"

type HandoverPlan = { action: "none" } | { action: "clear"; calls: CallPlace[] } | { action: "compact"; model: string }

const REMOVE = "You can now remove the plugin from opencode.json."

/** Judges by the last request, so that the histories of the many sessions that fit need not be read. */
function hasOutgrownWindow(store: Store, sessionID: string): boolean {
  const billing = store.read("billing", sessionID)
  const [usable, last] = [billing?.model?.usable, billing?.pending ?? billing?.billed]
  return Boolean(billing && usable && last && promptSize(billing, last.unpruned) >= usable)
}

function planFor({ transcript, state, billing, model }: PruneInput): HandoverPlan {
  const fits = (tokens: number): boolean => promptSize(billing, tokens) < model.usable
  const whole = storedTokens(transcript)
  if (fits(whole)) return { action: "none" }
  const cut = transcript.calls.filter(
    ({ facts, raw }) => removesCall(state.cuts.get(facts.ref)) && raw.status === "done" && !raw.cleared,
  )
  const freed = sum(cut.map(({ facts }) => facts.resultTokens - CLEARED_RESULT_TOKENS))
  if (!fits(whole - freed)) return { action: "compact", model: model.id }
  const calls = cut.map((call) => ({ time: call.step.message.time, index: call.step.calls.indexOf(call) }))
  return { action: "clear", calls }
}

async function readyAll({ engine, host, sessionID }: Invocation, handover: Handover): Promise<string> {
  engine.flush()
  const ids = engine.store.sessionIDs().filter((id) => hasOutgrownWindow(engine.store, id))
  const done = { none: 0, clear: 0, compact: 0 }
  const failures: string[] = []
  for (const [at, id] of ids.entries()) {
    host.progress(sessionID, `Readying session ${at + 1} of ${ids.length}…`)
    try {
      if (!(await handover.exists(id))) continue
      const plan = await engine.withView(id, ({ input }) => planFor(input))
      if (plan.action === "clear") await handover.clearResults(id, plan.calls)
      if (plan.action === "compact") await handover.compact(id, plan.model)
      done[plan.action]++
    } catch (error) {
      failures.push(`! ${oneLine(id)} is not ready: ${oneLine(`${error}`, 200)}`)
    }
  }
  return paragraphs(
    [
      done.clear > 0 && `Told OpenCode to leave out the results that were cut in ${counted(done.clear, "session")}.`,
      done.compact > 0 && `Compacted ${counted(done.compact, "session")}.`,
    ],
    failures,
    failures.length > 0
      ? "Run /compact in each of those before you remove the plugin."
      : `Every session fits its window without Secateur. ${REMOVE}`,
  )
}

export const leave: Command = {
  name: "leave",
  summary: "ready every session for removing the plugin",
  run: async (invocation) =>
    invocation.host.handover
      ? readyAll(invocation, invocation.host.handover)
      : `This version of OpenCode compacts a session of any size by itself. ${REMOVE}`,
}
