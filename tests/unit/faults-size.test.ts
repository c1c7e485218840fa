// Very large histories and very many sessions, and what is left of them in memory and on disk.
import { readFileSync } from "node:fs"
import { expect, test } from "vitest"
import { call, code, edit, read, shell } from "../../harness/core/builders.ts"
import { MODELS } from "../../harness/hooks/models.ts"
import { openSession } from "../../harness/hooks/session.ts"
import { commands, filesIn, started } from "../../harness/hooks/setup.ts"
import { textOfWire, tokensOf } from "../../harness/hooks/wire.ts"

const MEGABYTE = 2 ** 20
const UNSENT = { given: [], sent: [], wire: [], system: "" }

declare function gc(): void

function memoryInUse(): number {
  // The engine keeps the last text that any pattern matched.
  "x".match(/x/)
  gc()
  const { heapUsed, external } = process.memoryUsage()
  return heapUsed + external
}

test("a history of 50 MB is cut to fit, can be searched, and is not kept in memory", async () => {
  const { session } = await started({ schedule: "cost", debug: false })
  const before = memoryInUse()
  await (async () => {
    const filler = code("filler", 15_000)
    for (let at = 0; at < 1000; at++) {
      const text = `needle${at}.\n${filler}`
      const patch = call("apply_patch", { patchText: `*** Add File: /project/a/long/path/${at}.ts\n${text}` })
      session.reply(UNSENT, { parts: [at % 2 ? shell(`make ${at}`, text) : patch] })
    }
    expect(JSON.stringify(session.record.messages).length).toBeGreaterThan(50e6)
    expect(tokensOf((await session.request()).wire)).toBeLessThan(MODELS["claude-4"].usable)
    expect((await session.use("recall", { query: "needle7." })).output).toContain("#9 bash `make 7`")
    expect(tokensOf((await session.compact(2)).wire)).toBeLessThan(MODELS["claude-4"].usable)
    session.record.messages.length = 0
  })()
  expect(memoryInUse() - before).toBeLessThan(8 * MEGABYTE)
})

test("megabyte lines, commands and paths leave a small digest, and come back whole", async () => {
  const { session } = await started({ debug: false })
  const line = "😀\0\ud800a".repeat(MEGABYTE / 4)
  const huge = [
    shell(line, line, 1),
    call("edit", { filePath: "a/".repeat(MEGABYTE / 2) }),
    call("fetch", { line }, line),
  ]
  for (const parts of [[shell("ls")], huge, ...commands(40)]) session.reply(UNSENT, { parts })
  expect(textOfWire((await session.request()).wire).length).toBeLessThan(50_000)
  let text = ""
  for (let page = 1; text.length < line.length; page++) {
    text += (await session.use("recall", { ref: "3a", page })).output.replace(/^.*\n/, "")
  }
  expect(text === line).toBe(true)
})

test("memory stays flat over a thousand sessions", async () => {
  const { host } = await started({ debug: false })
  const steps = Array.from({ length: 12 }, (_, at) => [read(`${at % 3}.ts`, code(at % 3, 100))])
  const marks = []
  for (let at = 1; at <= 1000; at++) {
    const session = openSession(host, `ses_${at}`)
    session.say("Go.")
    for (const parts of steps) session.reply(UNSENT, { parts })
    await session.request()
    host.sessions.delete(session.id)
    if (at === 400 || at === 1000) marks.push(memoryInUse())
  }
  expect(host.stored("state", "ses_1000").cuts).not.toEqual([])
  expect((marks[1] ?? 0) - (marks[0] ?? 0)).toBeLessThan(MEGABYTE)
})

test("our files hold nothing of the conversation", async () => {
  const { host, session } = await started({ debug: false })
  session.say("secret")
  await session.play(
    [{ reasoning: "secret" }, "secret", { ...read("secret.ts", code("secret")), id: "secret" }],
    [edit("secret.ts"), shell("secret", code("secret"))],
    ...commands(30, "secret"),
    [call("compress", { refs: "30-32", summary: "secret" })],
  )
  await session.use("recall", { query: "secret" })
  await (await session.fork("ses_fork")).command("sweep")
  await host.emit("session.deleted", { info: session.record })
  await host.flush()
  const files = filesIn(host.home)
  expect(files).toHaveLength(3)
  for (const file of files) expect(readFileSync(file, "utf8")).not.toContain("secret")
})
