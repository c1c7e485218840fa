// A project directory of OpenCode 1.x, over its HTTP API and its command line.
import { randomUUID } from "node:crypto"
import { writeFileSync } from "node:fs"
import { join } from "node:path"
import type { PermissionRequest, Session } from "@opencode-ai/sdk/v2"
import type { HostEvent, HostProject, Toast } from "../driver.ts"
import type { Running } from "../process.ts"
import type { Sandbox } from "../sandbox.ts"
import { API_HEADERS } from "../serve.ts"
import { until } from "../until.ts"
import { BINARY, launchOpenCode } from "./server.ts"
import { hostSession, oldestFirst } from "./session.ts"

const MARKER = "rig-marker-"

export function hostProject(
  directory: string,
  host: { url(): string; sandbox: Sandbox; received: HostEvent[] },
): HostProject {
  const commandLines: Running[] = []

  async function api<Result>(method: string, path: string, body?: object): Promise<Result> {
    const response = await fetch(host.url() + path, {
      method,
      headers: { ...API_HEADERS, "x-opencode-directory": encodeURIComponent(directory) },
      body: body && JSON.stringify(body),
    })
    const text = await response.text()
    if (!response.ok) throw new Error(`${method} ${path} gave ${response.status}: ${text}`)
    return text === "" ? (undefined as Result) : JSON.parse(text)
  }

  const cli: HostProject["cli"] = (args) => {
    const running = launchOpenCode(args, host.sandbox, directory)
    commandLines.push(running)
    return running.exit
  }

  // Events come in order, so once a marker sent now is back, so is everything before it.
  const events: HostProject["events"] = async () => {
    const text = MARKER + randomUUID()
    await api("POST", "/tui/append-prompt", { text })
    await until(() => host.received.findLast((event) => event.properties.text === text), "the host's events")
    return host.received.filter((event) => !String(event.properties.text).startsWith(MARKER))
  }

  const toasts: HostProject["toasts"] = async () =>
    (await events())
      .filter(({ type }) => type === "tui.toast.show")
      .map((event) => event.properties as unknown as Toast)

  return {
    api,
    cli,
    events,
    toasts,
    createSession: async ({ title, parentId }) =>
      (await api<Session>("POST", "/session", { title, parentID: parentId })).id,
    session: (id) => hostSession(id, { api, toasts, cli }),
    sessionIds: async () => oldestFirst(await api<Session[]>("GET", "/session")),
    pendingPermissions: async () =>
      (await api<PermissionRequest[]>("GET", "/permission")).map(({ id, sessionID, permission, patterns }) => ({
        id,
        sessionId: sessionID,
        permission,
        patterns,
      })),
    replyPermission: (id, reply) => api("POST", `/permission/${id}/reply`, { reply }),
    run(message, { sessionId, ...options } = {}) {
      const flags = Object.entries({ ...options, session: sessionId }).filter(([, value]) => value !== undefined)
      // The host puts quotes around an argument that holds a space.
      const words = message.split(" ").filter(Boolean)
      return cli(["run", ...flags.map(([flag, value]) => `--${flag}=${value}`), ...words])
    },
    async import(exported) {
      const file = join(host.sandbox.root, `${randomUUID()}.json`)
      writeFileSync(file, exported)
      const { code, stderr } = await cli(["import", file])
      if (code !== 0) throw new Error(`The import failed: ${stderr}`)
      return JSON.parse(exported).info.id
    },
    terminal: (id) => [BINARY, "attach", host.url(), "--dir", directory, "--session", id],
    async unload() {
      await Promise.all(commandLines.splice(0).map((running) => running.stop()))
      const disposals = (): number => host.received.filter(({ type }) => type === "server.instance.disposed").length
      const before = disposals()
      await api("POST", "/instance/dispose")
      await until(() => disposals() > before, "the project to unload")
    },
  }
}
