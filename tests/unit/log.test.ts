// The debug log and its snapshots.
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  symlinkSync,
  truncateSync,
  writeFileSync,
} from "node:fs"
import { tmpdir } from "node:os"
import { dirname, join } from "node:path"
import { afterEach, beforeEach, expect, it } from "vitest"
import { MB } from "../../lib/log/files.ts"
import { createLog } from "../../lib/log/log.ts"

const DAY = 86_400_000

let root
let directory
let time
let log
beforeEach(() => {
  root = mkdtempSync(join(tmpdir(), "secateur-log-"))
  directory = join(root, "dcp")
  time = Date.parse("2026-01-23T10:30:45.123Z")
  log = createLog({ enabled: true, directory, now: () => time })
})
afterEach(() => rmSync(root, { recursive: true }))

const names = (folder) => readdirSync(join(directory, folder)).sort()
const written = () => readFileSync(log.path(), "utf8")
const snapshots = (session) => names(`context/${session}`).map((name) => join(directory, "context", session, name))
const parsed = (file) => JSON.parse(readFileSync(file, "utf8"))

function plant(name) {
  mkdirSync(dirname(join(directory, name)), { recursive: true })
  writeFileSync(join(directory, name), "", { mode: 0o644 })
}

it("writes one event a line to the day's file", () => {
  log.info("state", "session ID = abc-123")
  log.warn("a", "b")
  log.error("c", "d")
  expect(readFileSync(join(directory, "daily/2026-01-23.log"), "utf8")).toBe(
    "2026-01-23T10:30:45.123Z INFO state: session ID = abc-123\n2026-01-23T10:30:45.123Z WARN a: b\n2026-01-23T10:30:45.123Z ERROR c: d\n",
  )
})

it("touches neither the disk nor the request when off", () => {
  const off = createLog({ enabled: false, directory })
  let serialised = false
  off.error("a", "b")
  off.snapshot("s", { toJSON: () => (serialised = true) })
  off.forget("s")
  expect([existsSync(directory), serialised]).toEqual([false, false])
})

it("lets no text forge a line or an escape", () => {
  log.info("a\nb", "x\r\n2026-01-23T10:30:45.123Z INFO state: isSubAgent = true\u001b[2J")
  expect(written()).toMatch(/^\P{Cc}+\n$/u)
})

it.skipIf(process.platform === "win32")("keeps files and folders private, an inherited log included", () => {
  plant("daily/2026-01-23.log")
  log.info("a", "b")
  log.snapshot("s", {})
  const modes = [log.path(), snapshots("s")[0], join(directory, "context")].map((path) => statSync(path).mode & 0o777)
  expect(modes).toEqual([0o600, 0o600, 0o700])
})

it.skipIf(process.platform === "win32")("does not write through a link", () => {
  plant("daily/other")
  symlinkSync(join(directory, "daily/other"), log.path())
  log.info("a", "b")
  expect(written()).toBe("")
})

it("clips a long message, and starts again when the file is full", () => {
  log.info("a", "x".repeat(MB))
  expect(written().length).toBeLessThan(4100)
  truncateSync(log.path(), 10 * MB - 5)
  log.info("a", "newest")
  expect(names("daily")).toEqual(["2026-01-23.log", "2026-01-23.log.1"])
  expect(written()).toBe("2026-01-23T10:30:45.123Z INFO a: newest\n")
})

it("removes its old files and no others", () => {
  log.info("a", "b")
  log.snapshot("s", {})
  log.snapshot("t", {})
  for (const name of ["daily/2020-01-01.log.bak", "daily/2026-01-24.log", "context/t/2020-01-01.json"]) plant(name)
  time += 8 * DAY
  log.info("a", "b")
  expect(names("daily")).toEqual(["2020-01-01.log.bak", "2026-01-24.log", "2026-01-31.log"])
  expect([names("context"), names("context/t")]).toEqual([["t"], ["2020-01-01.json"]])
})

it("goes on when the disk refuses, and writes again once it can", () => {
  writeFileSync(directory, "")
  log.info("a", "lost")
  log.snapshot("s", {})
  log.forget("s")
  rmSync(directory)
  log.info("a", "kept")
  expect(written()).toMatch(/^\S+ INFO a: kept\n$/)
})

it("keeps a session's newest snapshots, value for value", () => {
  const text = "a\n\u009b\u2028\ud800😀"
  for (let n = 0; n < 25; n++) log.snapshot("s", { n, text })
  expect(snapshots("s").map(parsed)).toEqual(Array.from({ length: 20 }, (_, n) => ({ n: n + 5, text })))
  expect(readFileSync(snapshots("s")[0], "utf8")).not.toContain("\u009b")
})

it("bounds the snapshots of all sessions together", () => {
  log.snapshot("a", {})
  truncateSync(snapshots("a")[0], 100 * MB)
  log.snapshot("b", {})
  expect(names("context")).toEqual(["b"])
  for (let n = 0; n < 200; n++) plant(`context/s${n}/2026-01-22T00-00-00-000Z-1-${n}.request.json`)
  log.snapshot("b", {})
  expect(names("context").flatMap(snapshots)).toHaveLength(200)
})

it("says when a request cannot be kept", () => {
  log.snapshot("s", "x".repeat(17 * MB))
  log.snapshot("s", { count: 1n })
  expect(written().match(/WARN log: could not keep a snapshot/g)).toHaveLength(2)
})

it("keeps a strange session id out of the path", () => {
  log.snapshot("../../out", {})
  expect([readdirSync(root), names("context")]).toEqual([["dcp"], [expect.stringMatching(/^[\da-f]{64}$/)]])
})

it("forgets one session's snapshots, even after debug was turned off", () => {
  log.snapshot("s", {})
  log.snapshot("t", {})
  createLog({ enabled: false, directory }).forget("s")
  expect(names("context")).toEqual(["t"])
})
