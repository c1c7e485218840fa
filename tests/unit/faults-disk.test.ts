// The disk is full or read-only: the session goes on from memory, and what was stored stays sound.
import { mkdirSync, readFileSync, writeFileSync } from "node:fs"
import { dirname } from "node:path"
import { expect, onTestFinished, test, vi } from "vitest"
import { openSession } from "../../harness/hooks/session.ts"
import { commands, filesIn, logOf, started } from "../../harness/hooks/setup.ts"
import { isExtension, textOfWire } from "../../harness/hooks/wire.ts"

const disk = vi.hoisted(() => ({ fault: undefined as string | undefined }))

// A write to the store that fails leaves half of its text behind. The log writes by handle, and goes on working.
vi.mock("node:fs", async (original) => {
  const fs = await original<typeof import("node:fs")>()
  const failingWrite = (file: string | number, text: string, options: object) => {
    if (!disk.fault || typeof file === "number") return fs.writeFileSync(file, text, options)
    if (disk.fault === "ENOSPC") fs.writeFileSync(file, text.slice(0, text.length / 2))
    throw Object.assign(new Error(disk.fault), { code: disk.fault })
  }
  return { ...fs, writeFileSync: failingWrite }
})

test.each(["ENOSPC", "EROFS"])(
  "under %s pruning goes on, the last good state stays, and the log says so",
  async (fault) => {
    const { host, session } = await started()
    await session.play(...commands(8))
    await host.flush()
    const stored = () => filesIn(host.store).map((file) => readFileSync(file, "utf8"))
    const good = stored()
    disk.fault = fault
    onTestFinished(() => {
      disk.fault = undefined
    })

    const last = await session.play(...commands(8, "more"))
    await host.flush()
    expect(textOfWire(last.wire)).not.toContain("valuemakemore0x9 ")
    expect((await session.request()).wire).toEqual(last.wire)
    expect((await session.use("recall", { ref: "10" })).output).toContain("valuemakemore0x9 ")
    expect(stored()).toEqual(good)
    expect(logOf(host)).toMatch(new RegExp(`ERROR store: could not write .*${fault}`))
    expect(await session.command("doctor")).toContain(fault)

    // With room again, the next request stores all that was only in memory.
    disk.fault = undefined
    await session.request()
    await host.restart()
    expect(host.stored("state", session.id).cuts).toHaveLength(10)
    expect(host.stored("meter", session.id).ledger.sums.requests).toBe(16)
    expect(isExtension(last.wire, (await session.request()).wire)).toBe(true)
  },
)

test("with a file where the store's and the log's folders belong, sessions are pruned and forked", async () => {
  const { host, session } = await started()
  for (const folder of [host.store, `${host.home}/.config/opencode/logs`]) {
    mkdirSync(dirname(folder), { recursive: true })
    writeFileSync(folder, "")
  }
  const last = await session.play(...commands(10))
  expect(textOfWire(last.wire)).toContain("[pruned")
  expect(await session.command("stats")).not.toContain("The command failed")
  await session.command("sweep")
  const swept = await session.request()
  expect((await (await session.fork("ses_fork")).request()).wire).toEqual(swept.wire)
})

test("more sessions at once than are kept in memory lose no request from their totals", async () => {
  const { host } = await started({ debug: false })
  const sessions = Array.from({ length: 80 }, (_, at) => openSession(host, `ses_${at}`))
  await Promise.all(
    sessions.map(async (session) => {
      session.say("Go.")
      await session.play(...commands(8))
    }),
  )
  await host.flush()
  expect(sessions.map(({ id }) => host.stored("meter", id).ledger.sums.requests)).toEqual(sessions.map(() => 8))
  expect(sessions.map(({ id }) => host.stored("state", id).cuts.length)).toEqual(sessions.map(() => 2))
})
