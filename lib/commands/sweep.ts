// `/dcp sweep`: cuts the newest calls at once.

import { atMost, paragraphs } from "../common/format.ts"
import type { PruneInput } from "../pruning/input.ts"
import { createVeto } from "../pruning/protections.ts"
import { type Proposal, removesCall } from "../strategies/table.ts"
import { isEmpty } from "../transcript/message.ts"
import type { Call, Transcript } from "../transcript/transcript.ts"
import { callLabel, countIn } from "./arguments.ts"
import { cutNow, onPruned, refuseIfPaused } from "./changes.ts"
import type { Command } from "./command.ts"
import { withoutRestored } from "./restore.ts"

const SPARED_SHOWN = 5

/** The calls since the user last wrote. An empty message does not count, since it may only hold a command's answer. */
function sinceLastPrompt({ steps }: Transcript): Call[] {
  const prompt = steps.findLastIndex(({ message }) => message.author === "user" && !isEmpty(message))
  return steps.slice(prompt + 1).flatMap((step) => step.calls)
}

function sweepProposals(input: PruneInput, calls: readonly Call[]): { proposals: Proposal[]; spared: string[] } {
  const { transcript, state } = input
  const veto = createVeto(input)
  const proposals: Proposal[] = []
  const spared: string[] = []
  const going = new Set<Call>()
  for (const call of calls) {
    const { step, facts } = call
    const proposal: Proposal = { step, call, reason: "sweep", cause: transcript.replies.at(-1) ?? step }
    const isCut = removesCall(state.cuts.get(facts.ref))
    const why = isCut ? undefined : veto(proposal)
    if (why) spared.push(`#${facts.ref} ${callLabel(call)}: ${why}`)
    else going.add(call)
    if (!why && !isCut) proposals.push(proposal)
  }
  const thoughts = [...new Map(proposals.map((proposal) => [proposal.step, proposal])).values()]
    .filter(({ step }) => step.calls.every((call) => going.has(call)) && !state.cuts.has(step.facts.thoughtRef))
    .map((proposal) => ({ ...proposal, call: undefined }))
  return { proposals: [...proposals, ...thoughts.filter((thought) => !veto(thought))], spared }
}

export const sweep: Command = {
  name: "sweep",
  takes: "[n]",
  summary: "cut this turn's calls, or the last n",
  run: onPruned((view, { argument }) => {
    const count = countIn(argument)
    refuseIfPaused(view.input)
    const input = { ...view.input, state: withoutRestored(view.input.state) }
    const calls = count ? input.transcript.calls.slice(-count) : sinceLastPrompt(input.transcript)
    const { proposals, spared } = sweepProposals(input, calls)
    const done = cutNow(view, input, proposals)
    const hadRestored = view.input.state.restored.length > 0
    if (!done && hadRestored) view.change(input.state)
    view.keepNumbers()
    const nothing =
      calls.length > 0
        ? "Nothing was cut: those calls are cut already, spared or too small to gain from it."
        : count
          ? "This session has no tool calls to cut."
          : "There are no tool calls since your last message. /dcp sweep 10 takes the last ten."
    return paragraphs(
      [done ?? nothing, hadRestored && "What you had restored may be cut again."],
      spared.length > 0 && ["Spared:", ...atMost(SPARED_SHOWN, spared)].join("\n"),
    )
  }),
}
