// Going on without the plugin, in sessions whose history has outgrown the window.
import { expect } from "vitest"
import { read, write } from "../../harness/opencode/calls.ts"
import { plantedLine, sourceFiles, sourcePath } from "../../harness/opencode/content.ts"
import { CHECKOUT } from "../../harness/opencode/rig.ts"
import { test } from "../../harness/opencode/test.ts"
import { MODELS } from "../../harness/provider/models.ts"

const model = { ...MODELS.compatible, context: 48_000, output: 4_000 }
const dcp = { compress: { maxContextLimit: 20_000, reminders: false } }
const files = sourceFiles(120, 1_900)
const inSteps = (callOf) =>
  Array.from({ length: 20 }, (_, step) => ({ calls: Array.from({ length: 6 }, (_, at) => callOf(step * 6 + at)) }))

test("/dcp leave readies the sessions of every project", async ({ ownRig }) => {
  // The command reaches all sessions of a home, so it must not share one with other tests.
  const rig = await ownRig()
  const options = { plugin: CHECKOUT, dcp, model, files, tolerate: rig.hostName === "v2" ? ["context-overflow"] : [] }
  const [here, elsewhere] = [await rig.open(options), await rig.open(options)]
  const [reading, writing] = [await elsewhere.session(), await here.session()]
  await reading.prompt(
    "Read them.",
    inSteps((at) => read(sourcePath(at))),
  )
  // The host clears only results, so this one needs a compaction.
  await writing.prompt(
    "Copy them.",
    inSteps((at) => write(`copy/${at}.ts`, files[sourcePath(at)])),
  )

  const { text } = await writing.command("/dcp leave")
  expect(text).toContain("You can now remove the plugin")
  if (rig.hostName === "v1") expect(text).toContain("cut in 1 session.\nCompacted 1 session.")

  for (const project of [here, elsewhere]) await project.reconfigure({ plugin: [] })
  for (const session of [reading, writing]) {
    expect((await session.prompt("Go on.", [{ text: "Still here." }])).text).toBe("Still here.")
    expect(session.lastRequest().tools.map(({ name }) => name)).not.toContain("recall")
  }
  expect((await reading.calls())[0].output).toContain(plantedLine(0))
})
