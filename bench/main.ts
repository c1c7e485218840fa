// `npm run bench`: runs each measurement in a fresh process of OpenCode's own runtime, with a throwaway home.

import { execFileSync } from "node:child_process"
import { mkdtempSync, rmSync } from "node:fs"
import { cpus, tmpdir } from "node:os"
import { join } from "node:path"
import { fileURLToPath } from "node:url"
import { binaryOf } from "../harness/opencode/process.ts"
import type { Figures } from "./timing.ts"

const SESSION_STEPS = [50, 500, 5000]

function measure(script: string, ...args: string[]): Figures {
  const home = mkdtempSync(join(tmpdir(), "secateur-bench-"))
  try {
    const path = fileURLToPath(new URL(script, import.meta.url))
    // With this variable the binary acts as the Bun that it was built from.
    const env = { BUN_BE_BUN: "1", HOME: home, USERPROFILE: home }
    return JSON.parse(execFileSync(binaryOf("opencode-ai"), [path, ...args], { env, cwd: home, encoding: "utf8" }))
  } finally {
    rmSync(home, { recursive: true })
  }
}

function print(heading: readonly string[], columns: readonly Figures[]): void {
  const rows = Object.keys(columns[0] ?? {}).map((name) => [
    name,
    ...columns.map((each) => each[name]?.toFixed(2) ?? ""),
  ])
  for (const [name = "", ...cells] of [heading, ...rows]) {
    console.log(name.padEnd(34) + cells.map((cell) => cell.padStart(12)).join(""))
  }
  console.log()
}

console.log(`${cpus().length} × ${cpus()[0]?.model}\n`)
print(["Start-up, ms", ""], [measure("start-up.ts")])
print(
  ["One session, ms", ...SESSION_STEPS.map((steps) => `${steps} steps`)],
  SESSION_STEPS.map((steps) => measure("session.ts", `${steps}`)),
)
print(["Heap after collection, MB", ""], [measure("memory.ts")])

await import("./workloads.ts")
