// Sessions carried from OpenCode 1 to 2.
import { expect } from "vitest"
import { plantedLine, sourceFiles } from "../../harness/opencode/content.ts"
import { CHECKOUT } from "../../harness/opencode/rig.ts"
import { test } from "../../harness/opencode/test.ts"
import { compress, copiesOf, markersIn, readFile, readFiles, recall } from "../../harness/opencode/work.ts"
import { newestResults } from "../../harness/provider/traffic.ts"

test("sessions pruned on OpenCode 1 carry on in OpenCode 2 with their cuts and references", async ({
  ownRig,
  skip,
}) => {
  skip(process.env.E2E_HOST !== "v2", "it needs both hosts, so it runs once")
  const rig = await ownRig({ host: "v1" })
  const project = await rig.open({ plugin: CHECKOUT, files: sourceFiles(6, 4_000) })
  const [plain, compacted] = [await project.session(), await project.session()]
  await plain.prompt("Read.", [...readFiles(0, 3), compress("2-3")])
  await plain.command("/dcp sweep 2")
  await plain.prompt("Read another.", [readFile(3)])
  await compacted.prompt("Read.", [...readFiles(0, 2), compress("2")])
  await compacted.compact()
  await compacted.prompt("Read more.", [...readFiles(2, 5)])
  await compacted.command("/dcp sweep 3")
  await compacted.prompt("Read another.", [readFile(5)])
  const fork = await plain.fork()
  const before = [plain.lastRequest(), compacted.lastRequest(), plain.lastRequest()]

  await rig.upgrade("v2")
  for (const [at, earlier] of [plain, compacted, fork].entries()) {
    const session = project.carriedOver(earlier)
    await session.prompt("Go on.")
    const copies = (request) => [0, 1, 2, 3, 4, 5].map((file) => copiesOf(file, request))
    expect(copies(session.lastRequest())).toEqual(copies(before[at]))
    expect(copiesOf(2, session.lastRequest())).toBe(0)
    expect(markersIn(session.lastRequest())).toEqual(markersIn(before[at]))
    expect(session.lastRequest().raw).not.toContain("The context goes from")

    const [, third] = /#(\d+)[^#]*-2\.ts/.exec(markersIn(session.lastRequest()).join())
    for (const [ref, file] of [
      ["2", 0],
      ["3", 1],
      [third, 2],
    ]) {
      await session.prompt("Get it back.", [recall({ ref })])
      expect(newestResults(session.lastRequest())[0]).toContain(plantedLine(file))
    }
  }
})
