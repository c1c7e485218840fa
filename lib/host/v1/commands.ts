// Registers the commands with OpenCode 1, and answers the sidebar's questions.

import type { Hooks } from "@opencode-ai/plugin"
import type { Part, Session, UserMessage } from "@opencode-ai/sdk/v2"
import type { CommandHost } from "../../commands/command.ts"
import { runCommand, SLASH_COMMANDS } from "../../commands/run.ts"
import { sidebarLines } from "../../commands/sidebar.ts"
import { HISTORY_MS, LOOKUP_MS, within } from "../../common/async.ts"
import { createDialogs } from "../dialogs.ts"
import { answered, deliver } from "./answer.ts"
import { publishing, signalIn } from "./channel.ts"
import { dataOf, type HostMessage, messagesOf } from "./client.ts"
import { createHandover } from "./handover.ts"
import type { HostV1 } from "./host.ts"
import { inCharge } from "./messages.ts"
import { clearOpeningNotes, isNote, showToast } from "./notes.ts"
import type { ContextV1 } from "./server.ts"

function commandHost({ client, agents }: HostV1): CommandHost {
  return {
    async recentSessions(limit) {
      const query: object = { roots: true, scope: "project", limit }
      const sessions = await dataOf<Session[]>(client.session.list({ query }))
      return sessions.map(({ id, title, time }) => ({ id, title, createdAt: time.created }))
    },
    agentNames: async () => (await agents()).map(({ name }) => name),
    progress: (_, text) => void showToast(client, text).catch(() => undefined),
    handover: createHandover(client),
    limitations: [],
  }
}

export function commandHooks(context: ContextV1): Hooks {
  const { engine, host } = context
  const { client } = host
  const commands = { ...context, host: commandHost(host) }
  const dialogs = createDialogs((offer) => dataOf(client.tui.publish(publishing({ kind: "offer", ...offer }))))
  let hostConfig: { command?: Record<string, { description?: string }> } | undefined
  /** By session, the prompt that a command has just handed to the host. */
  const prompts = new Map<string, string>()

  /** A command that DCP or the user has defined stays theirs. DCP has no doctor, so ours can say why we stand down. */
  const answers = ({ name, description }: (typeof SLASH_COMMANDS)[number], typed: string): boolean =>
    hostConfig?.command?.[name]?.description === description ||
    (name === "dcp" && engine.stoodDown() !== undefined && typed.trim().toLowerCase() === "doctor")

  return {
    config: async (config) => {
      if (!engine.config.settings.commands.enabled) return
      hostConfig = config
      const ours = SLASH_COMMANDS.map(({ name, description }) => [name, { template: "", description }])
      config.command = { ...Object.fromEntries(ours), ...config.command }
    },
    "command.execute.before": async ({ command, sessionID, arguments: typed }, { parts }) => {
      const slash = SLASH_COMMANDS.find(({ name }) => name === command)
      if (!slash || !answers(slash, typed)) return
      const askedAt = Date.now()
      const answer = await runCommand(commands, sessionID, slash.prefix + typed)
      if (answer.kind === "text") {
        if (!(await dialogs.show(sessionID, answer.text, askedAt))) await deliver(client, sessionID, answer.text)
        throw answered(answer.text)
      }
      prompts.set(sessionID, answer.prompt)
      parts.splice(0, parts.length, { type: "text", text: answer.prompt } as (typeof parts)[number])
    },
    "chat.message": async ({ sessionID }, { message, parts }) => {
      if (isNote({ info: message, parts: parts as Part[] } as HostMessage)) return
      if (parts.some((part) => part.type === "text" && part.text === prompts.get(sessionID))) {
        prompts.delete(sessionID)
        await within(HISTORY_MS, "keeping the agent", keepAgent(host, message as UserMessage))
      }
      await within(LOOKUP_MS, "clearing the opening notes", clearOpeningNotes(client, sessionID))
    },
    event: async ({ event }) => {
      const signal = signalIn(event)
      if (signal?.kind === "typing") dialogs.typing()
      if (signal?.kind === "opened") dialogs.opened(signal.id)
    },
  }
}

/**
 * Keeps a turn that a command starts in the session's agent, whose rules the command checked and whose cache it reads.
 * Where no agent or variant is named, OpenCode 1 would switch to the default ones. `message` is about to be stored.
 */
export async function keepAgent({ client, agents }: HostV1, message: UserMessage): Promise<void> {
  const { id: messageID, sessionID: id, model } = message
  const [listed, messages] = await Promise.all([agents(), messagesOf(client, id)])
  const last = inCharge(messages).user
  if (!last) return
  const agent = listed.some(({ name }) => name === last.agent) ? last.agent : message.agent
  const sameModel = last.model.providerID === model.providerID && last.model.modelID === model.modelID
  const variant = model.variant ?? (sameModel ? last.model.variant : undefined)
  if (agent === message.agent && variant === model.variant) return
  Object.assign(message, { agent, model: { ...model, variant } })
  // The session has been switched already, and only a message switches it back. The real one replaces this one.
  const body = { noReply: true, messageID, agent, model, variant, parts: [] }
  await dataOf(client.session.prompt({ path: { id }, body }))
}

/** With no sidebar on screen there are no questions, so nothing is worked out. */
export function sidebarHooks(context: ContextV1): Hooks {
  return {
    event: async ({ event }) => {
      const signal = signalIn(event)
      if (signal?.kind !== "askSidebar") return
      const { sessionID } = signal
      const lines = await sidebarLines(context, sessionID)
      await dataOf(context.host.client.tui.publish(publishing({ kind: "sidebar", sessionID, lines })))
    },
  }
}
