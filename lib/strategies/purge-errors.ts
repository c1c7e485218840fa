// Some steps after a call failed, its large arguments are of no more use. Its error is.

import { replyAfter } from "../transcript/transcript.ts"
import { outweighsMarker, type Strategy } from "./strategy.ts"

export const purgeErrors: Strategy = {
  title: "Failed calls.",
  description: "Cut the large arguments of a failed call. Its error stays.",
  label: "failed call",
  effect: "arguments",
  find: ({ transcript, visible, options }) =>
    visible
      .filter((call) => call.raw.status === "failed" && call.facts.largeArgsTokens > 0 && outweighsMarker(call))
      .flatMap((call) => {
        const cause = replyAfter(transcript, call.step, options.purgeErrors.turns)
        return cause ? [{ step: call.step, call, cause }] : []
      }),
}
