// The end-to-end rig: the real OpenCode in a throwaway home, talking to a strict scripted provider on loopback.
//
//   import { test } from "../../harness/opencode/test.ts"   // outside vitest: `startRig()`, `rig.open()`, `rig.stop()`
//
//   test("reads a file", async ({ open }) => {
//     const project = await open({ plugin: CHECKOUT, dcp: { debug: true }, files: sourceFiles(80), model: MODELS.gpt })
//     const session = await project.session()
//     await session.prompt("Look around", [{ reasoning: "Hm.", calls: [read("a.ts"), shell("ls")] }, { text: "Seen." }])
//     expect(totals(session.requests()).rewrites).toBe(0)
//     expect((await session.command("/dcp stats")).text).toContain("saved")
//   })
//
// test.ts      fixtures: `open` (a project on the worker's shared server), `rig`, `ownRig` (a home of its own)
// Rig          open, restart, upgrade, log, url, toolName, home, configDirectory, dataDirectory, stop
// project.ts   session, attach, run, cli, import, toasts, events, pendingPermissions, replyPermission, write, unload
// session.ts   prompt, command, script, scriptChildren, requests, lastRequest, messages, calls, info, fork, revert,
//              unrevert, compact, abort, delete, children, export
// calls.ts     read, write, edit, patch, shell, grep, glob, task, todos, skill, call
// content.ts   sourceFiles, sourceCode, logText, chineseText
// until.ts     until(() => condition)
// ../provider  models.ts (MODELS, EACH_FORMAT), reply.ts (what a script can say), traffic.ts (totals, rewrites,
//              isExtension, textOf, systemOf, newestResults, reasoningPutBack), provider.ts (`project.provider`)
//
// A request that the provider refuses fails the test, unless the project was opened with `tolerate: [rule]`.
// Another version of OpenCode needs a `Driver` (driver.ts), a line in `DRIVERS` and a project in vitest.config.ts.
import { rm } from "node:fs/promises"
import { dirname } from "node:path"
import { fileURLToPath } from "node:url"
import type { BuiltInTool } from "./calls.ts"
import type { Driver, Host } from "./driver.ts"
import { openProject, type Project, type ProjectOptions } from "./project.ts"
import { createSandbox, type Environment, type Files, type Sandbox, writeFiles } from "./sandbox.ts"
import { v1 } from "./v1/driver.ts"
import { v2 } from "./v2/driver.ts"

/** The plugin spec for this checkout. */
export const CHECKOUT = dirname(fileURLToPath(new URL("../../package.json", import.meta.url)))

const DRIVERS: Driver[] = [v1, v2]

export interface RigOptions {
  /** A driver's name. Defaults to `$E2E_HOST`, then to OpenCode 1.x. */
  host?: string
  /** Added to the host's environment. `undefined` removes a variable. */
  env?: Environment
  /** Written into OpenCode's global configuration directory before it starts. */
  globalFiles?: Files
}

export interface Rig extends Sandbox, Pick<Host, "url" | "restart" | "log"> {
  hostName: string
  toolName(tool: BuiltInTool): string
  /** Starts another version of the host on the same home. Sessions go on through `Project.carriedOver`. */
  upgrade(hostName: string): Promise<void>
  open(options?: ProjectOptions): Promise<Project>
  /** Closes every open project. Throws if one of them has an unreported refusal. */
  closeProjects(): Promise<void>
  /** Closes the projects, stops the host and removes its home. */
  stop(): Promise<void>
}

function driverNamed(wanted: string): Driver {
  const driver = DRIVERS.find(({ name }) => name === wanted)
  if (!driver) throw new Error(`Unknown host "${wanted}". Choose from: ${DRIVERS.map(({ name }) => name).join(", ")}`)
  return driver
}

export async function startRig(options: RigOptions = {}): Promise<Rig> {
  const driver = driverNamed(options.host ?? process.env.E2E_HOST ?? v1.name)
  const sandbox = createSandbox(options.env)
  const removeSandbox = (): Promise<void> => rm(sandbox.root, { recursive: true, force: true, maxRetries: 3 })
  driver.prepareConfigDirectory(sandbox.configDirectory)
  writeFiles(sandbox.configDirectory, options.globalFiles ?? {})
  const host = await driver.start(sandbox).catch(async (error) => {
    await removeSandbox()
    throw error
  })
  const running = { driver, host, sandbox }
  const open = new Set<Project>()

  async function closeProjects(): Promise<void> {
    const outcomes = await Promise.allSettled([...open].map((project) => project.close()))
    for (const outcome of outcomes) if (outcome.status === "rejected") throw outcome.reason
  }

  return {
    ...sandbox,
    hostName: driver.name,
    url: () => running.host.url(),
    restart: (signal) => running.host.restart(signal),
    log: () => running.host.log(),
    toolName: (tool) => running.driver.tools[tool].name,
    async upgrade(hostName) {
      await running.host.stop()
      running.driver = driverNamed(hostName)
      running.host = await running.driver.start(sandbox)
    },
    async open(projectOptions = {}) {
      const opened = await openProject(running, projectOptions)
      const project: Project = { ...opened, close: async () => (open.delete(project) ? opened.close() : undefined) }
      open.add(project)
      return project
    },
    closeProjects,
    stop: () =>
      closeProjects()
        .finally(() => running.host.stop())
        .finally(removeSandbox),
  }
}
