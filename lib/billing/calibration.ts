// Turns our estimate of a request's messages into the provider's count of the whole prompt.

import { z } from "zod"
import { POLICY } from "../policy.ts"
import type { HostTraits } from "../providers/host-traits.ts"
import type { Model } from "../providers/model.ts"

export const calibrationSchema = z.object({
  /** The provider's tokens for each one that we estimate. */
  scale: z.number().positive(),
  /** How many estimated tokens `scale` rests on, older ones counting for less. */
  scaleWeight: z.number().positive(),
  /** Tokens of the prompt beside its messages: the system prompt and the tools. */
  overhead: z.number(),
})

export type Calibration = z.infer<typeof calibrationSchema>

export const promptSize = ({ overhead, scale }: Calibration, estimate: number): number =>
  Math.round(overhead + scale * estimate)

export const firstCalibration = (model: Model, host: HostTraits): Calibration => ({
  // Claude's tokenizer makes more tokens of the same text than the one that our estimate was fitted to.
  scale: model.cache === "breakpoints" ? 1.2 : 1,
  scaleWeight: POLICY.learning.priorTokens,
  overhead: host.promptTokens,
})

/** A wild ratio means that the prompt was edited or compacted, or that the provider dropped old reasoning. */
export const isPlausibleGrowth = (estimated: number, reported: number): boolean =>
  reported > POLICY.learning.plausibleScale.least * estimated &&
  reported < POLICY.learning.plausibleScale.most * estimated

/** Takes in that a prompt grew by `estimated` tokens as we count them, and by `reported` as the provider does. */
export function calibrate(before: Calibration, estimated: number, reported: number): Calibration {
  if (!isPlausibleGrowth(estimated, reported)) return before
  const remembered = POLICY.learning.memory * before.scaleWeight
  const scaleWeight = remembered + estimated
  return { overhead: before.overhead, scale: (remembered * before.scale + reported) / scaleWeight, scaleWeight }
}
