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

const WITH_ENTRY = { ".opencode/tui.json": JSON.stringify({ plugin: [CHECKOUT] }) }

async function openTerminal({ rig, onTestFinished }, project, session) {
  const options = { cwd: project.directory, env: rig.env, encoding: "utf8" } as const
  const tmux = (...args) => execFileSync("tmux", ["-u", "-S", join(rig.root, session.id), ...args], options)
  tmux("new-session", "-d", "-x", "160", "-y", "40", ...project.terminal(session.id))
  onTestFinished(() => void tmux("kill-server"))
  const screen = () => tmux("capture-pane", "-p")
  const shows = (pattern) =>
    until(() => pattern.exec(screen())?.[0]).catch(() => Promise.reject(new Error(`No ${pattern} in\n${screen()}`)))
  const press = (...keys) => void tmux("send-keys", ...keys)
  async function enter(line) {
    // The rig waits for OpenCode 1's events by appending a mark to the prompt box.
    press("C-u")
    press("-l", line)
    await shows(new RegExp(`┃  ${line}`))
    press("Enter")
  }
  await shows(/Done\./)
  return { screen, shows, press, enter }
}

test.runIf(hasTmux)(
  "with our entry, the sidebar follows a sweep, toasts show and answers open in a dialog",
  async ({ open, rig, onTestFinished }) => {
    const project = await open({
      plugin: CHECKOUT,
      files: { ...sourceFiles(2), ...WITH_ENTRY },
      dcp: { schedule: "eager" },
    })
    const session = await project.session()
    await session.prompt("Read", [readFile(0)])
    const { screen, shows, press, enter } = await openTerminal({ rig, onTestFinished }, project, session)

    await shows(/ 0 cut, /)
    // This comes from another client, so the terminal must leave the answer to it.
    expect((await session.command("/dcp sweep")).notes).toHaveLength(1)
    expect(await shows(/^.*\d\.\dk cut, .*net saved/s)).toMatch(/Secateur.*% to compaction/s)

    const notes = async () => (await session.messages()).flatMap((message) => message.notes)
    await enter("/dcp show 2")
    await shows(/esc close.*#2 read/s)
    expect(screen()).not.toContain("Page 1 of")
    press("End")
    await shows(/Page 1 of \d/)
    press("Escape")
    await until(() => !screen().includes("esc close"))

    // The toast goes by itself, and a slow turn could outlast it.
    await Promise.all([shows(/Pruned/), session.prompt("Read twice", [readFile(1), readFile(1)])])
    expect(await notes()).toHaveLength(1)
  },
)

test.runIf(hasTmux)(
  "without it, answers follow the reply, and one /undo brings the prompt back",
  async ({ open, rig, onTestFinished, skip }) => {
    skip(rig.hostName !== "v1", "OpenCode 2 always loads the entry")
    const project = await open({
      plugin: CHECKOUT,
      files: sourceFiles(1),
      dcp: { schedule: "eager", pruneNotificationType: "chat" },
    })
    const session = await project.session()
    await session.prompt("First")
    const { screen, shows, enter } = await openTerminal({ rig, onTestFinished }, project, session)
    await session.prompt("Read twice", [readFile(0), readFile(0)])
    await shows(/Read twice.*Secateur: Pruned/s)
    await enter("/dcp log 1")
    await shows(/Read twice.*Done\..*Cuts, newest first/s)
    await enter("/dcp search retry budget")
    await shows(/Cuts, newest first.*1 match/s)

    await enter("/undo")
    await shows(/1 message reverted.*Read twice/s)
    expect(screen()).not.toMatch(/Pruned|Cuts, newest/)
  },
)
