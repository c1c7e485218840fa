// `npm run forecast`. Node 20 cannot read SQLite, so this file runs itself again in the Bun that OpenCode is built on.

import { spawnSync } from "node:child_process"
import { fileURLToPath } from "node:url"
import { binaryOf } from "../harness/opencode/process.ts"

const args = process.argv.slice(2)

if (process.versions.bun) {
  const { runForecast } = await import("../lib/forecast/cli.ts")
  const { storedHistory } = await import("../lib/host/offline/history.ts")
  const { VERSION_1 } = await import("../lib/host/v1/offline.ts")
  const { VERSION_2 } = await import("../lib/host/v2/offline.ts")
  process.exitCode = await runForecast(args, storedHistory([VERSION_2, VERSION_1], process.env), process)
} else {
  // The first makes the binary act as Bun, and the second keeps Bun from writing a cache into the user's home.
  const env = { ...process.env, BUN_BE_BUN: "1", BUN_RUNTIME_TRANSPILER_CACHE_PATH: "0" }
  const { status, error } = spawnSync(binaryOf("opencode-ai"), [fileURLToPath(import.meta.url), ...args], {
    env,
    stdio: "inherit",
  })
  if (error)
    console.error(
      `Could not start the OpenCode that \`npm ci\` installs (${error.message}). Run \`npm ci\` again, with install scripts allowed.`,
    )
  process.exitCode = status ?? 1
}
