// Content that a later call replaces, or that guides the work, on the real host.
import { expect } from "vitest"
import { glob, read, shell, write } from "../../harness/opencode/calls.ts"
import { plantedLine, sourceCode, sourceFiles, sourcePath } from "../../harness/opencode/content.ts"
import { CHECKOUT } from "../../harness/opencode/rig.ts"
import { test } from "../../harness/opencode/test.ts"
import { compress, copiesOf, readFiles } from "../../harness/opencode/work.ts"
import { textOf } from "../../harness/provider/traffic.ts"

const oneAStep = (calls) => calls.map((made) => ({ calls: [made] }))
const results = (time) => Array.from({ length: 60 }, (_, at) => `case ${at} took ${time + at} milliseconds`).join("\n")

test("a regenerated file is seen beside its earlier text, and an overwritten one while it is split", async ({
  open,
}) => {
  const files = { ...sourceFiles(1), "results.csv": results(100), "next.csv": results(500) }
  const session = await (await open({ plugin: CHECKOUT, files, dcp: { schedule: "eager" } })).session()
  await session.prompt(
    "Compare.",
    oneAStep([read("results.csv"), shell("cp next.csv results.csv"), read("results.csv")]),
  )
  for (const time of [107, 507]) expect(textOf(session.lastRequest())).toContain(`case 7 took ${time} milliseconds`)

  const parts = Array.from({ length: 8 }, (_, at) => write(`part${at}.ts`, sourceCode(50 + at, 600)))
  const index = write(sourcePath(0), 'export * from "./part0"\nexport * from "./part1"\n')
  await session.prompt("Split it.", oneAStep([read(sourcePath(0)), index, ...parts]))
  expect(textOf(session.lastRequest())).toContain(plantedLine(0))
})

test("one copy of each instruction file and of the plan outlasts a sweep, however it was read", async ({ open }) => {
  const rules = (name) => `${sourceCode(name.length, 900)}Always follow the rule of ${name}.\n`
  const files = {
    "docs/CLAUDE.md": rules("the shell"),
    ".opencode/plans/p.md": rules("the plan"),
    "web/AGENTS.md": "Old.",
  }
  const session = await (await open({ plugin: CHECKOUT, files: { ...files, ...sourceFiles(1) } })).session()
  const calls = [
    read("web/AGENTS.md"),
    write("web/AGENTS.md", rules("the write")),
    shell("cat docs/CLAUDE.md"),
    read(".opencode/plans/p.md"),
    read(sourcePath(0)),
    glob("*.md"),
  ]
  await session.prompt("Follow the plan.", oneAStep(calls))
  await session.command("/dcp sweep")
  await session.prompt("Go on.")
  expect(copiesOf(0, session.lastRequest())).toBe(0)
  for (const name of ["the write", "the shell", "the plan"]) {
    expect(textOf(session.lastRequest()).split(`Always follow the rule of ${name}.`)).toHaveLength(2)
  }
})

test("a compress call cuts nothing once an agent with pruning off has taken over", async ({ open }) => {
  const dcp = { agents: { plan: { enabled: false } } }
  const session = await (await open({ plugin: CHECKOUT, files: sourceFiles(3), dcp })).session()
  const failure = { error: { status: 400, message: "Try again later." } }
  await session.prompt("Read.", [...readFiles(0, 3), compress("2-3"), failure]).catch(() => undefined)
  await session.prompt("Plan.", [], { agent: "plan" })
  expect([0, 1].map((file) => copiesOf(file, session.lastRequest()))).toEqual([1, 1])
})
