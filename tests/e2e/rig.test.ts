// The rig itself, on the real host and without the plugin.
import { readFileSync } from "node:fs"
import { join } from "node:path"
import { describe, expect } from "vitest"
import { edit, glob, grep, read, shell, task, write } from "../../harness/opencode/calls.ts"
import { plantedLine, sourceFiles, sourcePath } from "../../harness/opencode/content.ts"
import { test } from "../../harness/opencode/test.ts"
import { announced, until } from "../../harness/opencode/until.ts"
import { readFile } from "../../harness/opencode/work.ts"
import { EACH_FORMAT, MODELS } from "../../harness/provider/models.ts"
import { newestResults, rewrites, textOf } from "../../harness/provider/traffic.ts"

const files = sourceFiles(3)

describe.for(EACH_FORMAT)("the $format format", (model) => {
  test("carries reasoning, parallel calls, usage and cost", async ({ open }) => {
    const session = await (await open({ model, files })).session()
    await session.prompt("Compare the modules.", [
      { reasoning: "Both at once.", text: "Reading.", calls: [read(sourcePath(0)), read(sourcePath(1))] },
      { reasoning: "One more.", calls: [shell("echo checked")] },
      { reasoning: "Enough.", text: "They differ." },
    ])
    await session.prompt("Thanks.")

    const requests = session.requests()
    expect(requests).toHaveLength(4)
    expect(newestResults(requests[1])).toEqual([0, 1].map((index) => expect.stringContaining(plantedLine(index))))
    expect(textOf(requests[2], "reasoning")).toBe("Both at once.\nOne more.")
    expect(rewrites(requests)).toEqual([])
    expect(requests[2].usage.cacheRead).toBeGreaterThan(0.98 * requests[1].tokens)

    const steps = (await session.messages()).filter(({ role }) => role === "assistant")
    expect(steps.map((step) => step.reasoning)).toEqual(["Both at once.", "One more.", "Enough.", ""])
    expect(steps.map((step) => step.dollars)).toEqual(requests.map(({ dollars }) => expect.closeTo(dollars, 8)))
    for (const [at, { usage }] of requests.entries()) {
      const { output, reasoning, ...prompt } = usage
      expect(steps[at].usage).toMatchObject(prompt)
      expect(steps[at].usage.output + steps[at].usage.reasoning).toBe(output + reasoning)
    }
  })

  test("refuses an overflow in words that make the host compact", async ({ open }) => {
    const small = { ...model, context: 16_000, undeclared: ["limits"] }
    const project = await open({ model: small, files: sourceFiles(1, 45_000), tolerate: ["context-overflow"] })
    const session = await project.session()
    await session.prompt("Read it.", [readFile(0)])
    expect(project.provider.refusals.map(({ rule }) => rule)).toEqual(["context-overflow"])
    expect(session.requests("compaction")).toHaveLength(1)
  })
})

test("a refused request fails the prompt that caused it", async ({ open }) => {
  const session = await (await open({ model: { ...MODELS.claude, context: 100, undeclared: ["limits"] } })).session()
  await expect(session.prompt("Hello.")).rejects.toThrow("context-overflow")
})

test.for([MODELS.boundClaude, MODELS.boundGpt])(
  "thinking on $id is dropped once the prefix changes",
  async (model, { open, rig, skip }) => {
    skip(rig.hostName !== "v1", "only OpenCode 1 rewrites its prefix when AGENTS.md changes")
    const project = await open({ model, files: { ...files, "AGENTS.md": "Be brief." } })
    const session = await project.session()
    await session.prompt("Read.", [readFile(0), { ...readFile(1), reasoning: "" }])
    expect(session.lastRequest().blocks.filter(({ kind }) => kind === "reasoning")).toHaveLength(2)
    expect(session.lastRequest().unbound).toEqual([])
    project.write({ "AGENTS.md": "Be thorough." })
    await session.prompt("Again.")
    expect(session.lastRequest().unbound.map(({ cause }) => cause)).toEqual(["edited-prefix", "edited-prefix"])
  },
)

test("the neutral calls reach the host's own tools", async ({ open }) => {
  const project = await open()
  const session = await project.session()
  session.scriptChildren([{ calls: [read("note.txt")] }, (request) => ({ text: newestResults(request)[0] })])
  await session.prompt("Work.", [
    { calls: [write("note.txt", "first draft\n")] },
    { calls: [edit("note.txt", "first", "final")] },
    { calls: [grep("final dra"), glob("*.txt"), task("Read the note.")] },
  ])
  expect(readFileSync(join(project.directory, "note.txt"), "utf8")).toBe("final draft\n")
  expect(newestResults(session.lastRequest())).toEqual(
    ["final draft", "note.txt", "final draft"].map((text) => expect.stringContaining(text)),
  )
  const [child] = await session.children()
  expect(child.requests().map(({ parentId }) => parentId)).toEqual([session.id, session.id])
})

test("a session can be titled, forked, undone, compacted and deleted", async ({ open }) => {
  const project = await open()
  const session = await project.session({ untitled: true })
  session.script([{ text: "Fruit" }], "title")
  session.script([{ text: "## Work State\nWe spoke of apples." }], "compaction")
  await session.prompt("Apples.")
  await until(async () => (await session.info()).title === "Fruit")
  await session.prompt("Pears.")

  const fork = await session.fork()
  const pears = (await fork.messages()).find(({ text }) => text === "Pears.")
  await fork.revert(pears.id)
  expect((await fork.info()).revertedAt).toBe(pears.id)
  await fork.prompt("Plums.")
  expect(textOf(fork.lastRequest())).toBe("Apples.\nDone.\nPlums.")

  await session.compact()
  expect((await session.messages()).find(({ isSummary }) => isSummary).text).toBe("## Work State\nWe spoke of apples.")
  await fork.delete()
  expect(await project.sessionIds()).toEqual([session.id])
})

test("a turn can wait for permission, retry after an error and be aborted", async ({ open }) => {
  const project = await open({ files, config: { permission: { read: "ask" } } })
  const session = await project.session()
  const overloaded = { error: { status: 503, message: "Overloaded" } }
  const turn = session.prompt("Go.", [readFile(0), overloaded, { text: "Under way", hang: true }])
  const asked = await until(async () => (await project.pendingPermissions())[0])
  await project.replyPermission(asked.id, "once")
  await announced(project, "Under way")
  expect(session.requests()).toHaveLength(3)
  expect((await session.info()).busy).toBe(true)
  await session.abort()
  expect((await turn).error).toMatch(/abort/i)
  await until(() => session.lastRequest().aborted)
})
