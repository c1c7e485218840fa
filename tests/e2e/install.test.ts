// The ways of installing the package.
import { execFileSync } from "node:child_process"
import { cpSync, existsSync, mkdtempSync } from "node:fs"
import { join } from "node:path"
import { pathToFileURL } from "node:url"
import { expect } from "vitest"
import { plantedLine, sourceFiles } from "../../harness/opencode/content.ts"
import { startRegistry } from "../../harness/opencode/registry.ts"
import { CHECKOUT } from "../../harness/opencode/rig.ts"
import { test } from "../../harness/opencode/test.ts"
import { copiesOf, readFile, recall } from "../../harness/opencode/work.ts"
import { newestResults } from "../../harness/provider/traffic.ts"

const run = (options, command, ...args) =>
  execFileSync(command, args, { ...options, encoding: "utf8", stdio: "pipe" }).trim()

// `env` is the rig's, so that the user's settings and hooks for npm and git play no part.
const SPECS = {
  tarball: (directory, env) =>
    `file:${join(directory, run({ cwd: CHECKOUT, env }, "npm", "pack", "--pack-destination", directory))}`,
  "git URL": (directory, env) => {
    const listed = run({ cwd: CHECKOUT }, "git", "ls-files", "-z", "--cached", "--others", "--exclude-standard")
    for (const path of listed.split("\0").filter((each) => each && existsSync(join(CHECKOUT, each))))
      cpSync(join(CHECKOUT, path), join(directory, path))
    const git = (...args) => run({ cwd: directory, env }, "git", ...args)
    git("init")
    git("add", ".")
    git("-c", "user.name=Test", "-c", "user.email=test@example.invalid", "commit", "-m", "Copy")
    return `git+${pathToFileURL(directory)}`
  },
}

test("installed from a tarball or a git URL, it prunes and recalls", async ({ ownRig, onTestFinished }) => {
  const registry = await startRegistry()
  onTestFinished(registry.close)
  const rig = await ownRig({ env: { npm_config_offline: undefined, npm_config_registry: registry.url } })
  for (const [source, specIn] of Object.entries(SPECS)) {
    const plugin = specIn(mkdtempSync(join(rig.root, "source-")), rig.env)
    const session = await (await rig.open({ plugin, files: sourceFiles(1), dcp: { schedule: "eager" } })).session()
    await session.prompt("Read it twice.", [readFile(0), readFile(0), recall({ ref: "2" })])
    expect(copiesOf(0, session.requests()[2]), source).toBe(1)
    expect(newestResults(session.lastRequest())[0], source).toContain(plantedLine(0))
  }
})
