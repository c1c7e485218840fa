// How long properties run. `PROPERTY_SCALE=20 PROPERTY_SEED=7` runs twenty times as many cases, and other ones.

const scale = Number(process.env.PROPERTY_SCALE ?? 1)
const seed = Number(process.env.PROPERTY_SEED ?? 1)

/** Shrinking a failed session can take many minutes, so it waits for PROPERTY_SHRINK=1. */
export const runs = (usual: number) => ({
  seed,
  numRuns: Math.ceil(usual * scale),
  endOnFailure: !process.env.PROPERTY_SHRINK,
})

/** Only a guard against a hang: the longest property takes a twentieth of it on an idle machine. */
export const timeout = 400_000 * Math.max(1, scale)
