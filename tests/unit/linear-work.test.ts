// Counts the calls of our functions, which tells how the work grows without depending on the machine's speed.
import { Session as Inspector } from "node:inspector/promises"
import { expect, onTestFinished, test } from "vitest"
import { code, edit, read, shell } from "../../harness/core/builders.ts"
import { openSession } from "../../harness/hooks/session.ts"
import { started } from "../../harness/hooks/setup.ts"

const UNSENT = { given: [], sent: [], wire: [], system: "" }
const LIB = new URL("../../lib/", import.meta.url).pathname

test("the work for a request is linear in the history", async () => {
  const inspector = new Inspector()
  inspector.connect()
  onTestFinished(() => inspector.disconnect())
  await inspector.post("Profiler.enable")
  await inspector.post("Profiler.startPreciseCoverage", { callCount: true })
  async function callsSinceLastAsked() {
    const { result } = await inspector.post("Profiler.takePreciseCoverage")
    const ours = result.filter(({ url }) => url.includes(LIB)).flatMap(({ functions }) => functions)
    return ours.reduce((calls, { ranges }) => calls + ranges[0].count, 0)
  }

  const { host } = await started({ debug: false })
  async function callsFor(steps) {
    const session = openSession(host, `ses_${steps}`)
    for (let at = 0; at < steps; at++) {
      if (at % 25 === 0) session.say("Go on.")
      const file = `${Math.floor(at / 10)}.ts`
      const made = [read(file, code(at, 100)), edit(file), shell(`make ${at % 7}`, code(at, 100))][at % 3]
      session.reply(UNSENT, { parts: [{ reasoning: "Hm." }, made] })
    }
    await callsSinceLastAsked()
    // The first request makes the cuts, and the second only renders them.
    await session.request()
    await session.request()
    expect(host.stored("state", session.id).cuts.length).toBeGreaterThan(steps / 2)
    return callsSinceLastAsked()
  }

  const [short, long] = [await callsFor(200), await callsFor(1000)]
  expect(short).toBeGreaterThan(200)
  expect(long / short).toBeLessThan(5.5)
})
