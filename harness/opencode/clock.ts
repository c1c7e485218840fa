// A plugin that holds back the host's timers of one length until the test lets them expire.
// It replaces globals of the host's process, so it needs a rig of its own.
import { existsSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import type { Files, Sandbox } from "./sandbox.ts"
import { pluginFiles } from "./work.ts"

/** No timer of the host's own has this length. */
export const HELD_SECONDS = 777

export interface Clock {
  /** The spec for `plugin` in opencode.json, and the files that it names. */
  plugin: string
  files: Files
  /** Fires the timer that is running, or else the next one to be set. */
  expire(): void
  /** Whether a timer has been set since the last one was told to expire. */
  isSetAgain(): boolean
}

export function heldClock({ root }: Sandbox): Clock {
  const [due, set] = [join(root, "timer-due"), join(root, "timer-set")]
  const source = `
    import { existsSync, rmSync, writeFileSync } from "node:fs"
    const [due, set, held] = ${JSON.stringify([due, set, HELD_SECONDS * 1000])}
    function hold(fire) {
      writeFileSync(set, "")
      const timer = setInterval(() => {
        if (!existsSync(due)) return
        clearInterval(timer)
        for (const file of [set, due]) rmSync(file, { force: true })
        fire()
      }, 15)
      return timer
    }
    function heldSignal() {
      const controller = new AbortController()
      hold(() => controller.abort())
      return controller.signal
    }
    globalThis.setTimeout = new Proxy(setTimeout, {
      apply: (real, self, args) => (args[1] === held ? hold(args[0]) : real.apply(self, args)),
    })
    AbortSignal.timeout = new Proxy(AbortSignal.timeout, {
      apply: (real, self, args) => (args[0] === held ? heldSignal() : real.apply(self, args)),
    })
    export default { id: "clock", server: async () => ({}), setup: async () => {} }`
  return {
    plugin: "./clock",
    files: pluginFiles("clock", source),
    expire: () => writeFileSync(due, ""),
    isSetAgain: () => !existsSync(due) && existsSync(set),
  }
}
