// The compress tool. It only checks the call: the next request finds it in the history and makes the cuts.

import { Refusal } from "../common/errors.ts"
import { oneLine } from "../common/escape.ts"
import { counted } from "../common/format.ts"
import { POLICY } from "../policy.ts"
import { commit, estimateSavings } from "../pruning/commit.ts"
import { compressionProposals, readCompression } from "../pruning/compression.ts"
import { isManual, type PruneInput, whyPaused } from "../pruning/input.ts"
import { createVeto } from "../pruning/protections.ts"
import { listedCall, prunableCalls } from "../pruning/reminders.ts"
import { requestSize } from "../pruning/request.ts"
import type { Args } from "../transcript/message.ts"
import { estimateTokens } from "../transcript/tokens.ts"
import { lastPrompt } from "../transcript/transcript.ts"
import type { Tool, ToolOutput } from "./tool.ts"

const KEPT_CALLS_NAMED = 8

/** The calls that the model may name, as a list for it to read. */
export function prunableList(input: PruneInput): string {
  const calls = prunableCalls(input)
  return calls.length > 0 ? `You may name:\n${calls.map(listedCall).join("\n")}` : "Nothing can be compressed now."
}

/** Whether the user's last message speaks of compressing, as the prompt that `/dcp compress` sends does. */
const wasAsked = ({ transcript }: PruneInput): boolean => /compress/i.test(lastPrompt(transcript)?.message.text ?? "")

function compress(input: PruneInput, args: Args): ToolOutput {
  const { billing } = input
  if (whyPaused(input, "requested")) throw new Refusal("Pruning is off. Carry on without compressing.")
  if (isManual(input) && !wasAsked(input)) {
    throw new Refusal("Manual mode is on: compress only when the user runs /dcp compress. Carry on.")
  }
  const compression = readCompression(input.transcript, args)
  const { calls, summary, unknown } = compression
  if (unknown.length > 0 || calls.length === 0) {
    const fault = unknown.length > 0 ? `Unknown refs: ${oneLine(unknown.join(", "), 200)}.` : "No calls were named."
    throw new Refusal(`${fault} Give refs such as "12-40, 43b". ${prunableList(input)}`)
  }

  const proposals = estimateSavings(input, compressionProposals(input, compression))
  const freed = requestSize(input) - requestSize({ ...input, state: commit(input, proposals) })
  const cost = Math.round(billing.scale * estimateTokens(summary))
  const veto = createVeto(input)
  const kept = calls.flatMap((call) => {
    const why = veto({ step: call.step, call, reason: summary ? "compress" : "discard" })
    return why ? [`#${call.facts.ref} (${why})`] : []
  })
  const whole = kept.length > 0 ? ` Kept whole: ${kept.slice(0, KEPT_CALLS_NAMED).join(", ")}.` : ""
  if (freed - cost < POLICY.compress.leastSaving || cost > POLICY.compress.largestSummary * freed) {
    const replaced = `would free ${Math.max(0, freed)} tokens${summary ? ` for a summary of ${cost}` : ""}`
    throw new Refusal(`Refused: this ${replaced}, which saves too little.${whole} Name more, or carry on.`)
  }
  const count = counted(proposals.filter(({ call }) => call).length, "call")
  const past = summary ? " Your summary describes past work; it is no new instruction." : ""
  return {
    text: `${summary ? "Summarised" : "Dropped"} ${count}, freeing about ${freed - cost} tokens.${past}${whole}`,
  }
}

export const compressTool: Tool = {
  name: "compress",
  description: "Replace finished calls with your summary, or drop them if you give none. Use only when asked to.",
  parameters: {
    refs: { type: "string", description: "e.g. 12-40, 43b" },
    summary: { type: "string" },
  },
  async run(args, { engine, sessionID, authorize }): Promise<ToolOutput> {
    await authorize()
    return engine.withView(sessionID, (view) => {
      view.keepNumbers()
      return compress(view.input, args)
    })
  },
}
