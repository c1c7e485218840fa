// The real TUI, driven through tmux where that is installed.
import { execFileSync, spawnSync } from "node:child_process"
import { join } from "node:path"
import { expect } from "vitest"
import { sourceFiles } from "../../harness/opencode/content.ts"
import { CHECKOUT } from "../../harness/opencode/rig.ts"
import { test } from "../../harness/opencode/test.ts"
import { until } from "../../harness/opencode/until.ts"
import { readFile } from "../../harness/opencode/work.ts"

const hasTmux = spawnSync("tmux", ["-V"]).status === 0

test.runIf(hasTmux)(
  "the sidebar loads in the real TUI and follows a sweep, and toasts show",
  async ({ open, rig, onTestFinished }) => {
    const files = { ...sourceFiles(2), ".opencode/tui.json": JSON.stringify({ plugin: [CHECKOUT] }) }
    const project = await open({ plugin: CHECKOUT, files, dcp: { schedule: "eager" } })
    const session = await project.session()
    await session.prompt("Read", [readFile(0)])

    const options = { cwd: project.directory, env: rig.env, encoding: "utf8" } as const
    const tmux = (...args) => execFileSync("tmux", ["-u", "-S", join(rig.root, "tmux"), ...args], options)
    tmux("new-session", "-d", "-x", "160", "-y", "40", ...project.terminal(session.id))
    onTestFinished(() => void tmux("kill-server"))
    const screen = () => tmux("capture-pane", "-p")

    await until(() => / 0 cut, /.test(screen()))
    await session.command("/dcp sweep")
    const swept = await until(() => /^.*\d\.\dk cut, .*net saved/s.exec(screen())?.[0])
    expect(swept).toMatch(/Secateur.*% to compaction/s)

    // The toast goes by itself, and a slow turn could outlast it.
    const toast = until(() => screen().includes("Pruned"))
    await Promise.all([toast, session.prompt("Read twice", [readFile(1), readFile(1)])])
  },
)
