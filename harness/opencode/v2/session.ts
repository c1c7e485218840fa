// A session of OpenCode 2.x, over its HTTP API.
import type { HostProject, HostSession, StoredMessage } from "../driver.ts"
import { type HostMessage, toStoredMessages } from "./messages.ts"
import { allPages, unwrapped } from "./replies.ts"

export interface Session {
  id: string
  title?: string
  parentID?: string
  agent?: string
  model?: { id: string }
  revert?: { messageID: string }
  time: { created: number }
}

interface InboxItem {
  id: string
  type: string
  payload: object
}

function splitModel(ref: string): { providerID: string; id: string } {
  const slash = ref.indexOf("/")
  return { providerID: ref.slice(0, slash), id: ref.slice(slash + 1) }
}

export function hostSession(id: string, { api, toasts }: Pick<HostProject, "api" | "toasts">): HostSession {
  const path = `/session/${id}`
  const data = unwrapped(api)
  const wait = (): Promise<void> => data("POST", `/experimental${path}/wait`)
  const isBusy = async (): Promise<boolean> => id in (await data<object>("GET", "/session/active"))

  // A note waits in the inbox until the next prompt, but the user sees it at once.
  async function messages(): Promise<StoredMessage[]> {
    const inbox = await data<InboxItem[]>("GET", `${path}/inbox`)
    const stored = await allPages<HostMessage>(api, `${path}/message`, "order=asc")
    const waiting = inbox.filter((item) => item.type === "synthetic" && !stored.some((each) => each.id === item.id))
    return toStoredMessages([...stored, ...waiting.map((item) => ({ id: item.id, type: item.type, ...item.payload }))])
  }

  return {
    messages,
    async info() {
      const { title = "", parentID, agent, model, revert } = await data<Session>("GET", path)
      const busy = await isBusy()
      return { title, parentId: parentID, agent, modelId: model?.id, busy, revertedAt: revert?.messageID }
    },
    async prompt(text, { agent, model, attachments = [] } = {}) {
      if (agent) await data("POST", `${path}/agent`, { agent })
      if (model) await data("POST", `${path}/model`, { model: splitModel(model) })
      await data("POST", `${path}/prompt`, { text, files: attachments.map(({ url }) => ({ uri: url })) })
      await wait()
      const last = (await messages()).findLast(({ role }) => role === "assistant")
      if (!last) throw new Error(`The turn left no answer in session ${id}`)
      return last
    },
    async command(name, text) {
      const before = new Set((await messages()).map((message) => message.id))
      const toastsBefore = (await toasts()).length
      const wasBusy = await isBusy()
      await data("POST", `${path}/command`, { name, text })
      // The host answers before a turn that the command started has ended.
      if (!wasBusy) await wait()
      const notes = (await messages()).flatMap((message) => (before.has(message.id) ? [] : message.notes))
      const shown = (await toasts()).slice(toastsBefore)
      return { text: [...notes, ...shown.map((toast) => toast.message)].join("\n"), notes, toasts: shown }
    },
    fork: async (before) => (await data<Session>("POST", `${path}/fork`, { before })).id,
    revert: (messageID) => data("POST", `${path}/revert/stage`, { messageID }),
    unrevert: () => data("DELETE", `${path}/revert`).then(wait),
    // This host takes no model here: it uses the session's.
    compact: () => data("POST", `${path}/compact`, {}).then(wait),
    abort: () => data("POST", `${path}/interrupt`).then(wait),
    delete: () => data("DELETE", path),
    childIds: async () => oldestFirst(await allPages(api, "/session", `parentID=${id}`)),
    export: async () => JSON.stringify(await data("GET", `/experimental${path}/export`)),
  }
}

export function oldestFirst(sessions: Session[]): string[] {
  return sessions.toSorted((a, b) => a.time.created - b.time.created).map((session) => session.id)
}
