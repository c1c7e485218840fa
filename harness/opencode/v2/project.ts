// A project directory of OpenCode 2.x, over its HTTP API and its command line.
import type { HostProject, Toast } from "../driver.ts"
import type { Running } from "../process.ts"
import type { Sandbox } from "../sandbox.ts"
import { allPages, unwrapped } from "./replies.ts"
import { launchOpenCode, type Server, type ServerEvent, terminalCommand } from "./server.ts"
import { hostSession, oldestFirst, type Session } from "./session.ts"

interface PermissionRequest {
  id: string
  sessionID: string
  action: string
  resources: string[]
}

export function hostProject(
  directory: string,
  host: { server(): Server; sandbox: Sandbox; received: ServerEvent[] },
): HostProject {
  const commandLines: Running[] = []
  const location = { directory }
  const api: HostProject["api"] = (method, path, body) => host.server().api(directory, method, path, body)
  const data = unwrapped(api)

  const cli: HostProject["cli"] = (args) => {
    const running = launchOpenCode(args, host.sandbox, directory)
    commandLines.push(running)
    return running.exit
  }

  // Some events name only their session.
  const events: HostProject["events"] = async () => {
    await host.server().drain()
    const isHere = (event: ServerEvent): boolean => event.location?.directory === directory
    const sessionIds = new Set(host.received.filter(isHere).flatMap((event) => event.data.sessionID ?? []))
    return host.received
      .filter((event) => isHere(event) || sessionIds.has(event.data.sessionID ?? ""))
      .map((event) => ({ type: event.type, properties: event.data }))
  }

  // A plugin cannot show a toast from this host's server. It sends an RPC event, here `toast`, to its TUI half.
  const toasts: HostProject["toasts"] = async () =>
    (await events())
      .filter(({ type }) => /^rpc\..+\.toast$/.test(type))
      .map((event) => event.properties as unknown as Toast)

  const permissions = (): Promise<PermissionRequest[]> => data("GET", "/permission/request")
  const sessionIds: HostProject["sessionIds"] = async () =>
    oldestFirst(await allPages(api, "/session", `directory=${encodeURIComponent(directory)}`))

  return {
    api,
    cli,
    events,
    toasts,
    sessionIds,
    createSession: async ({ title, parentId }) =>
      (await data<Session>("POST", "/session", parentId ? { title, parentID: parentId } : { title, location })).id,
    session: (id) => hostSession(id, { api, toasts }),
    pendingPermissions: async () =>
      (await permissions()).map(({ id, sessionID, action, resources }) => ({
        id,
        sessionId: sessionID,
        permission: action,
        patterns: resources,
      })),
    async replyPermission(id, decision) {
      const request = (await permissions()).find((each) => each.id === id)
      if (!request) throw new Error(`No permission request ${id} is pending`)
      await api("POST", `/session/${request.sessionID}/permission/${id}/reply`, { decision })
    },
    async run(message, { sessionId, command, ...options } = {}) {
      // `opencode run` has no commands here, so this is what the manual recommends in their place.
      if (command) {
        const input = JSON.stringify({ input: { sessionID: sessionId, line: message } })
        return cli(["api", "--standalone", "POST", "/api/rpc/secateur/command", "--data", input])
      }
      const flags = Object.entries({ ...options, session: sessionId }).filter(([, value]) => value !== undefined)
      // The host puts quotes around an argument that holds a space.
      const words = message.split(" ").filter(Boolean)
      // Without `--standalone`, it leaves a background service running.
      return cli(["run", "--standalone", ...flags.map(([flag, value]) => `--${flag}=${value}`), ...words])
    },
    import: async (exported) =>
      (await data<Session>("POST", "/experimental/session/import", { ...JSON.parse(exported), location })).id,
    terminal: (id) => terminalCommand(["--server", host.server().url, "--session", id]),
    async unload() {
      await Promise.all(commandLines.splice(0).map((running) => running.stop()))
      const active = await data<object>("GET", "/session/active")
      for (const id of await sessionIds()) if (id in active) await hostSession(id, { api, toasts }).abort()
      await api("DELETE", `/debug/location?location[directory]=${encodeURIComponent(directory)}`)
    },
  }
}
