// Vitest's `test` with the rig as fixtures. Each worker starts one host and keeps it for all its test files.
import { test as base } from "vitest"
import { type Rig, type RigOptions, startRig } from "./rig.ts"

interface Fixtures {
  /** The shared host. Its home, and so the plugin's global state and the log, also holds earlier tests' traces. */
  rig: Rig
  /** Opens a project on the shared host, for the length of the test. */
  open: Rig["open"]
  /** Starts a host with a home of its own, for the length of the test. It takes seconds. */
  ownRig: (options?: RigOptions) => Promise<Rig>
}

export const test = base.extend<Fixtures>({
  rig: [
    // biome-ignore lint/correctness/noEmptyPattern: vitest reads a fixture's needs from this pattern
    async ({}, use) => {
      const rig = await startRig()
      await use(rig)
      await rig.stop()
    },
    { scope: "worker" },
  ],
  open: async ({ rig }, use) => {
    await use(rig.open)
    await rig.closeProjects()
  },
  ownRig: async ({ onTestFinished }, use) => {
    await use(async (options) => {
      const rig = await startRig(options)
      onTestFinished(rig.stop)
      return rig
    })
  },
})
