// `npm run forecast` on the database of a real OpenCode.
import { spawnSync } from "node:child_process"
import { copyFileSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { expect } from "vitest"
import { sourceFiles } from "../../harness/opencode/content.ts"
import { CHECKOUT } from "../../harness/opencode/rig.ts"
import { test } from "../../harness/opencode/test.ts"
import { readFiles } from "../../harness/opencode/work.ts"
import { totals } from "../../harness/provider/traffic.ts"

const SCRIPT = join(import.meta.dirname, "../../scripts/forecast.ts")

const forecast = (env, ...args) =>
  spawnSync(process.execPath, ["--import", "tsx", SCRIPT, ...args], { env, encoding: "utf8" })

const contentsOf = (folder) => readdirSync(folder).map((name) => [name, readFileSync(join(folder, name), "base64")])

test("a forecast reads a running OpenCode's history, and comes close to a paired run", async ({ ownRig }) => {
  const rig = await ownRig()
  const files = sourceFiles(14, 24_000)
  const plain = await (await rig.open({ files })).session()
  await plain.prompt("Read the files.", readFiles(0, 14))
  await (await plain.fork()).prompt("Anything else?")

  const { rows, failures } = JSON.parse(forecast(rig.env, "--json").stdout)
  expect(failures).toEqual([])
  expect(rows.map((row) => row.plain.requests)).toEqual([1, 15])

  const pruned = await (await rig.open({ files, plugin: CHECKOUT })).session()
  await pruned.prompt("Read the files.", readFiles(0, 14))
  expect(rows[1].plain.cost / totals(plain.requests()).dollars).toBeCloseTo(1, 1)
  expect(rows[1].pruned.cost / totals(pruned.requests()).dollars).toBeCloseTo(1, 1)

  // As a crash leaves it, with sessions that are still only in the write-ahead log.
  const copy = join(rig.root, "copy")
  mkdirSync(copy)
  for (const ending of ["", "-wal", "-shm"]) {
    copyFileSync(join(rig.dataDirectory, `opencode.db${ending}`), join(copy, `opencode.db${ending}`))
  }
  writeFileSync(join(copy, "damaged.db"), "Not a database. ".repeat(100))
  const before = contentsOf(copy)
  const { stdout, stderr } = forecast(rig.env, join(copy, "damaged.db"), join(copy, "opencode.db"))
  expect(stdout).toContain("3 sessions and 31 requests replayed")
  expect(stderr).toMatch(/damaged\.db: .*not a database/)
  expect(contentsOf(copy)).toEqual(before)
})
