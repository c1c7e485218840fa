// Going on without the plugin, in sessions whose history has outgrown the window.
import { expect } from "vitest"
import { read, write } from "../../harness/opencode/calls.ts"
import { plantedLine, sourceFiles, sourcePath } from "../../harness/opencode/content.ts"
import { CHECKOUT } from "../../harness/opencode/rig.ts"
import { test } from "../../harness/opencode/test.ts"
import { MODELS } from "../../harness/provider/models.ts"

const model = { ...MODELS.compatible, context: 31_900, output: 4_000 }
const files = sourceFiles(15, 9_000)

/** Three turns of five calls, each cut when it is over. */
async function outgrowWindow(session, callOf) {
  for (const first of [0, 5, 10]) {
    await session.prompt("Work.", [{ calls: [0, 1, 2, 3, 4].map((at) => callOf(first + at)) }, { text: "Done." }])
    await session.command("/dcp sweep")
  }
}

test("/dcp leave readies the sessions of every project", async ({ ownRig }) => {
  // The command reaches all sessions of a home, so it must not share one with other tests.
  const rig = await ownRig()
  const options = { plugin: CHECKOUT, model, files, tolerate: rig.hostName === "v2" ? ["context-overflow"] : [] }
  const [here, elsewhere] = [await rig.open(options), await rig.open(options)]
  const [reading, writing] = [await elsewhere.session(), await here.session()]
  await outgrowWindow(reading, (at) => read(sourcePath(at)))
  // The host clears only results, so this one needs a compaction.
  await outgrowWindow(writing, (at) => write(`copy/${at}.ts`, files[sourcePath(at)]))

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
