// The size and place of our own prompt.
import { expect } from "vitest"
import { sourceFiles } from "../../harness/opencode/content.ts"
import { CHECKOUT } from "../../harness/opencode/rig.ts"
import { test } from "../../harness/opencode/test.ts"
import { until } from "../../harness/opencode/until.ts"
import { markersIn, readFile } from "../../harness/opencode/work.ts"
import { piecesOf } from "../../harness/provider/prompt.ts"
import { systemOf } from "../../harness/provider/traffic.ts"

const marksOf = (request) => piecesOf(request).flatMap((piece) => (piece.marked ? [piece.kind ?? "tool"] : []))

test("the note and tools take at most 500 tokens, and leave the cache marks as they were", async ({
  open,
  annotate,
}) => {
  const play = async (plugin) => {
    const session = await (await open({ plugin, files: sourceFiles(1), dcp: { schedule: "eager" } })).session()
    await session.prompt("Read it twice.", [readFile(0), readFile(0)])
    return session.requests()
  }
  const [plain, pruned] = [await play(undefined), await play(CHECKOUT)]
  const added = pruned[0].tokens - plain[0].tokens
  await annotate(`${added} tokens`)
  expect(added).toBeGreaterThan(100)
  expect(added).toBeLessThanOrEqual(500)
  expect(markersIn(pruned[2])).toHaveLength(1)
  expect(pruned.map(marksOf)).toEqual(plain.map(marksOf))
  expect(new Set(pruned.map(systemOf)).size).toBe(1)
})

test.for([
  ["their own prompts", {}],
  ["reworded prompts", { title: { prompt: "Name this chat." }, compaction: { prompt: "Summarize it all." } }],
])("hidden agents get no note, with %s", async ([, agent], { open, rig }) => {
  const project = await open({ plugin: CHECKOUT, config: { agent } })
  const session = await project.session({ untitled: true })
  await session.prompt("Hello.")
  await until(() => project.provider.requests.length === 2)
  await session.compact()
  await session.prompt("Go on.")

  // OpenCode 2 has no agent for summaries: it asks the session's own, whose cache must still be good.
  const hasSummariser = rig.hostName === "v1"
  const systemsOf = (hidden) => project.provider.requests.filter(({ tools }) => hidden === !tools.length).map(systemOf)
  expect(systemsOf(true)).toEqual(
    [agent.title, ...(hasSummariser ? [agent.compaction] : [])].map((own) =>
      expect.stringContaining(own?.prompt ?? ""),
    ),
  )
  expect(systemsOf(true).join()).not.toContain("[pruned")
  expect(systemsOf(false)).toEqual(Array(hasSummariser ? 2 : 3).fill(expect.stringContaining("[pruned")))
})
