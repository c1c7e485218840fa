// What must outlast a full window.
import { existsSync } from "node:fs"
import { join } from "node:path"
import { expect } from "vitest"
import { read, shell, skill, task, todos } from "../../harness/opencode/calls.ts"
import { sourceCode, sourceFiles } from "../../harness/opencode/content.ts"
import { CHECKOUT } from "../../harness/opencode/rig.ts"
import { test } from "../../harness/opencode/test.ts"
import { announced, until } from "../../harness/opencode/until.ts"
import { copiesOf, PNG, readFile, readFiles } from "../../harness/opencode/work.ts"
import { MODELS } from "../../harness/provider/models.ts"
import { textOf } from "../../harness/provider/traffic.ts"

const model = { ...MODELS.claude, context: 31_900, output: 2_000 }
const padded = (fact) => `${sourceCode(7, 1_000)}\n${fact}`

test("skills, instructions, reports, todos, attachments and protected files outlast a full window", async ({
  open,
}) => {
  const files = {
    ...sourceFiles(24, 4_000),
    ".opencode/skills/release/SKILL.md": `---\nname: release\ndescription: How to release.\n---\n${padded("Tag on Fridays.")}`,
    "nested/AGENTS.md": padded("Indent with tabs."),
    "nested/note.txt": "A note.",
    "spec/limits.md": padded("Ten requests a second."),
  }
  const dcp = { protectedFilePatterns: ["spec/**"] }
  const session = await (await open({ plugin: CHECKOUT, model, files, dcp })).session()
  session.scriptChildren([{ text: padded("The queue is sound.") }])
  const gather = [skill("release"), read("nested/note.txt"), read("spec/limits.md"), task("Check the queue.")]
  const attachments = [{ mime: "image/png", url: `data:image/png;base64,${PNG.toString("base64")}` }]
  const plan = todos([{ content: "Ship the fix.", status: "pending" }])
  await session.prompt("Never touch the database.", [{ calls: gather }, { calls: [plan] }, { text: "Understood." }], {
    attachments,
  })
  await session.prompt("Read every file.", readFiles(0, 24))

  const last = session.lastRequest()
  expect(session.requests("compaction")).toEqual([])
  expect(copiesOf(3, last)).toBe(0)
  const facts = [
    "Tag on Fridays.",
    "Indent with tabs.",
    "Ten requests a second.",
    "The queue is sound.",
    "Ship the fix.",
  ]
  for (const fact of [...facts, "Never touch the database.", "Understood."]) expect(textOf(last)).toContain(fact)
  expect(last.blocks.filter(({ kind }) => kind === "media")).toHaveLength(1)
})

test("steps that were aborted or failed are cut like any other", async ({ open }) => {
  const project = await open({ plugin: CHECKOUT, model, files: sourceFiles(24, 4_000) })
  const session = await project.session()
  const abort = async (step, started) => {
    const turn = session.prompt("Go.", [readFile(0), step])
    await started()
    await session.abort()
    await turn
  }
  await abort({ reasoning: "Wait.", calls: [shell("cat src/account-0.ts; touch printed; sleep 600")] }, () =>
    until(() => existsSync(join(project.directory, "printed"))),
  )
  await abort({ reasoning: "Half a thought.", text: "Half an answer.", hang: true }, () =>
    announced(project, "Half an answer."),
  )
  await session.prompt("Again.", [{ error: { status: 400, message: "No." } }])
  await session.prompt("Read every file.", readFiles(1, 24))
  expect(session.requests("compaction")).toEqual([])
  expect(copiesOf(0, session.lastRequest())).toBe(0)
})
