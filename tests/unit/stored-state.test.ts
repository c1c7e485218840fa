// The files in which a session's cuts are kept: old ones open, damaged ones are set aside, newer ones are left alone.

import { cpSync, existsSync, readFileSync, statSync, writeFileSync } from "node:fs"
import { fileURLToPath } from "node:url"
import { describe, expect, test } from "vitest"
import { openSession } from "../../harness/hooks/session.ts"
import { commands, filesIn, logOf, started } from "../../harness/hooks/setup.ts"
import { textOfWire } from "../../harness/hooks/wire.ts"
import { FORMAT_VERSION } from "../../lib/session/migrations.ts"

const FIXTURE = fileURLToPath(new URL("../fixtures/format-1/", import.meta.url))
const fixture = (name: string) => JSON.parse(readFileSync(FIXTURE + name, "utf8"))

test("format 1 opens, and keeps its cuts, references, pins, switches and totals", async () => {
  const { host } = await started({ manualMode: { automaticStrategies: false } })
  cpSync(`${FIXTURE}store`, host.store, { recursive: true })
  const session = openSession(host, "ses_fixture", { messages: fixture("history.json") })
  const { wire } = await session.request()
  // The wording of markers may change. What stays whole, and which calls the markers list, may not.
  const withoutMarkers = (blocks) =>
    blocks.map(({ text, ...block }) => ({
      ...block,
      text: text.split("[pruned")[0],
      listed: text.match(/^#[\w-]+/gm),
    }))
  expect(withoutMarkers(wire)).toEqual(withoutMarkers(fixture("request.json")))
  const { cuts, restored, pins, off, manual, keys } = fixture("store/state/ses_fixture.json")
  const references = cuts.map(({ ref, reason }) => ({ ref, reason }))
  expect(host.stored("state", session.id)).toMatchObject({ cuts: references, restored, pins, off, manual, keys })
  expect((await session.use("recall", { ref: "2" })).output).toContain("valuefirstx3 ")
  expect(await session.command("pin")).toContain("docs/**")
  expect(await session.command("stats")).toMatch(/All sessions \(2\)/)
  await host.flush()
  expect(host.stored("meter", session.id).ledger).toMatchObject(fixture("store/meter/ses_fixture.json").ledger)
})

describe.each(["state", "meter"] as const)("a %s file", (shelf) => {
  async function restartedWith(change: (text: string) => string) {
    const { host, session } = await started()
    await session.play(...commands(10))
    const file = host.fileOf(shelf, session.id)
    await host.restart(() => writeFileSync(file, change(readFileSync(file, "utf8"))))
    const found = readFileSync(file, "utf8")
    const { wire } = await session.play(...commands(2, "more"))
    await host.flush()
    expect(textOfWire(wire)).not.toContain("valuemakejob0x9 ")
    expect((await session.use("recall", { ref: "2" })).output).toContain("valuemakejob0x9 ")
    return { host, session, file, found }
  }

  test.each([
    ["truncated", (text: string) => text.slice(0, text.length / 2)],
    ["empty", () => ""],
    ["full of zeros", (text: string) => "\0".repeat(text.length)],
    ["of the wrong shape", () => '{"version":1,"cuts":7}'],
    ["impossible", (text: string) => text.replace(/"commits":\d+|"scale":[\d.]+/, '"scale":0')],
  ])("that is %s is set aside, and the session goes on", async (_, change) => {
    const { host, session, file, found } = await restartedWith(change)
    expect(readFileSync(`${file}.damaged`, "utf8")).toBe(found)
    expect(host.stored(shelf, session.id).version).toBe(FORMAT_VERSION)
    expect(logOf(host)).toContain("is damaged")
  })

  test("from a newer version is never overwritten", async () => {
    const { host, file, found } = await restartedWith(() => '{"version":99,"anything":true}')
    expect(readFileSync(file, "utf8")).toBe(found)
    expect(existsSync(`${file}.damaged`)).toBe(false)
    expect(logOf(host)).toContain("is from a newer version")
  })

  test("that a newer version writes while we run is not overwritten either", async () => {
    const { host, session } = await started()
    await session.play(...commands(10))
    await host.flush()
    await session.request()
    writeFileSync(host.fileOf(shelf, session.id), '{"version":99}')
    await host.flush()
    await session.play(...commands(2, "more"))
    await host.flush()
    expect(host.stored(shelf, session.id)).toEqual({ version: 99 })
  })
})

test.skipIf(process.platform === "win32")("only their owner can read the files", async () => {
  const { host, session } = await started()
  await session.play(...commands(10))
  await host.flush()
  expect(filesIn(host.store).map((file) => statSync(file).mode & 0o777)).toEqual([0o600, 0o600])
})
