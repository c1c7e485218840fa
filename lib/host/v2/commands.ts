// Registers the commands with OpenCode 2, which runs them at once and with no model call.

import type { CommandContext } from "../../commands/command.ts"
import { runCommand, SLASH_COMMANDS } from "../../commands/run.ts"
import { fitted } from "../toast.ts"
import { checkSafety } from "./readiness.ts"
import type { ContextV2 } from "./setup.ts"

const LIMITATIONS = [
  "On OpenCode 2, `opencode run` has no commands and sends /dcp to the model. From a shell, use `opencode api` (see docs/opencode-2.md).",
  "OpenCode 2 does not tell plugins of a custom compaction.buffer, so the size at which it compacts is taken to be its default.",
  "After a switch of provider, OpenCode 2 measures the unpruned history, and compacts if that would not fit.",
  "On OpenCode 2, toasts and the sidebar show only in the TUI.",
]

function commandContext({ api, engine, extension, screen }: ContextV2): CommandContext {
  const host: CommandContext["host"] = {
    async recentSessions(limit) {
      const { data } = await api.session.list({ project: api.location.project.id, parentID: null, limit })
      return data.map(({ id, title = "", time }) => ({ id, title, createdAt: time.created }))
    },
    agentNames: async () => (await api.agent.list()).data.map(({ id }) => id),
    progress: (sessionID, text) => void screen.say(sessionID, text).catch(() => undefined),
    limitations: LIMITATIONS,
  }
  return { engine, extension, host }
}

/** The text for the user, or undefined where the command has started a turn. */
export async function answerTo(context: ContextV2, sessionID: string, line: string): Promise<string | undefined> {
  const { api } = context
  await checkSafety(context, sessionID, (await api.session.context({ sessionID }))[0])
  const answer = await runCommand(commandContext(context), sessionID, line)
  if (answer.kind === "text") return answer.text
  await api.session.prompt({ sessionID, text: answer.prompt })
  return undefined
}

export async function registerCommands(context: ContextV2): Promise<void> {
  const { api, engine, dialogs, screen, turns } = context
  if (!engine.config.settings.commands.enabled) return

  async function execute(sessionID: string, line: string): Promise<void> {
    const askedAt = Date.now()
    const text = await answerTo(context, sessionID, line)
    if (text === undefined || (await dialogs.show(sessionID, text, askedAt))) return
    const session = await api.session.get({ sessionID })
    if (turns.isRunning(session)) {
      screen.noteWhenIdle(sessionID, text)
      return screen.say(sessionID, fitted(text, "The rest follows when the turn ends."))
    }
    await screen.note(sessionID, text)
    // The TUI hides a note along with the messages that were undone.
    if (session.revert) await screen.say(sessionID, fitted(text, "The rest shows after /redo."))
  }

  await api.command.transform((editor) => {
    for (const { name, prefix, description } of SLASH_COMMANDS) {
      editor.add({ name, description, execute: ({ sessionID, prompt }) => execute(sessionID, prefix + prompt.text) })
    }
  })
}
