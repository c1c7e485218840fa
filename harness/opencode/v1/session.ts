// A session of OpenCode 1.x, over its HTTP API.
import type { Session, SessionStatus } from "@opencode-ai/sdk/v2"
import type { HostProject, HostSession } from "../driver.ts"
import { type HostMessage, toStoredMessage } from "./messages.ts"

function splitModel(ref: string): { providerID: string; modelID: string } {
  const slash = ref.indexOf("/")
  return { providerID: ref.slice(0, slash), modelID: ref.slice(slash + 1) }
}

export function hostSession(
  id: string,
  { api, toasts, cli }: Pick<HostProject, "api" | "toasts" | "cli">,
): HostSession {
  const path = `/session/${id}`
  const messages: HostSession["messages"] = async () =>
    (await api<HostMessage[]>("GET", `${path}/message`)).map(toStoredMessage)
  return {
    messages,
    async info() {
      const { title, parentID, agent, model, revert } = await api<Session>("GET", path)
      const status = (await api<Record<string, SessionStatus>>("GET", "/session/status"))[id]
      const busy = status !== undefined && status.type !== "idle"
      return { title, parentId: parentID, agent, modelId: model?.id, busy, revertedAt: revert?.messageID }
    },
    async prompt(text, { agent, model, attachments = [] } = {}) {
      const parts = [{ type: "text", text }, ...attachments.map((file) => ({ type: "file", ...file }))]
      return toStoredMessage(await api("POST", `${path}/message`, { agent, model: model && splitModel(model), parts }))
    },
    async command(command, args) {
      const notesBefore = new Map((await messages()).map((message) => [message.id, message.notes.length]))
      const toastsBefore = (await toasts()).length
      await api("POST", `${path}/command`, { command, arguments: args })
      const notes = (await messages()).flatMap((message) => message.notes.slice(notesBefore.get(message.id)))
      const shown = (await toasts()).slice(toastsBefore)
      return { text: [...notes, ...shown.map((toast) => toast.message)].join("\n"), notes, toasts: shown }
    },
    fork: async (messageID) => (await api<Session>("POST", `${path}/fork`, { messageID })).id,
    revert: (messageID) => api("POST", `${path}/revert`, { messageID }),
    unrevert: () => api("POST", `${path}/unrevert`),
    compact: (model) => api("POST", `${path}/summarize`, splitModel(model)),
    abort: () => api("POST", `${path}/abort`),
    delete: () => api("DELETE", path),
    childIds: async () => oldestFirst(await api<Session[]>("GET", `${path}/children`)),
    async export() {
      const { code, stdout, stderr } = await cli(["export", id])
      if (code !== 0) throw new Error(`The export failed: ${stderr}`)
      return stdout
    },
  }
}

export function oldestFirst(sessions: Session[]): string[] {
  return sessions.toSorted((a, b) => a.time.created - b.time.created).map((session) => session.id)
}
