// Runs a host's binary in a sandbox, and leaves none of its processes behind.
import { type ChildProcess, spawn } from "node:child_process"
import { once } from "node:events"
import { closeSync, mkdtempSync, openSync, readFileSync } from "node:fs"
import { createRequire } from "node:module"
import { dirname, join } from "node:path"
import type { Sandbox } from "./sandbox.ts"

export interface Exit {
  code: number | null
  stdout: string
  stderr: string
}

export interface Running {
  /** What it has printed so far. The code is null while it runs, and after a signal. */
  output(): Exit
  ended(): boolean
  exit: Promise<Exit>
  stop(signal?: NodeJS.Signals): Promise<Exit>
}

const GRACE_MS = 3_000
const children = new Set<ChildProcess>()
process.once("exit", () => {
  for (const child of children) child.kill("SIGKILL")
})

/** Both versions' packages claim the name `opencode`, so `node_modules/.bin` may hold either. */
export function binaryOf(packageName: string): string {
  const manifest = createRequire(import.meta.url).resolve(`${packageName}/package.json`)
  return join(dirname(manifest), JSON.parse(readFileSync(manifest, "utf8")).bin.opencode)
}

export function launch(binary: string, args: string[], sandbox: Sandbox, cwd: string): Running {
  // Files, because the host can exit before it has flushed a long output to a pipe.
  const directory = mkdtempSync(join(sandbox.root, "output-"))
  const [stdout, stderr] = [join(directory, "stdout"), join(directory, "stderr")]
  const files = [openSync(stdout, "w"), openSync(stderr, "w")]
  const child = spawn(binary, args, { cwd, env: { ...sandbox.env, PWD: cwd }, stdio: ["ignore", ...files] })
  for (const file of files) closeSync(file)
  children.add(child)
  const output = (): Exit => ({
    code: child.exitCode,
    stdout: readFileSync(stdout, "utf8"),
    stderr: readFileSync(stderr, "utf8"),
  })
  const exit = once(child, "exit")
    .finally(() => children.delete(child))
    .then(output)
  return {
    output,
    exit,
    ended: () => !children.has(child),
    stop(signal = "SIGKILL") {
      child.kill(signal)
      const force = setTimeout(() => child.kill("SIGKILL"), GRACE_MS)
      return exit.finally(() => clearTimeout(force))
    },
  }
}
