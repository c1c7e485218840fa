// A conversation on the real engine in which `/dcp` commands can be typed.
import type { CommandContext, CommandExtension, CommandHost } from "../../lib/commands/command.ts"
import { allCommands, runCommand } from "../../lib/commands/run.ts"
import type { ChildReport } from "../../lib/delegation/child-report.ts"
import { findRunning, isUnderWay } from "../../lib/delegation/choose.ts"
import { childReports } from "../../lib/delegation/reports.ts"
import { type Conversation, conversation, type Setup } from "./conversation.ts"

const reportsOn = (children: ChildReport[]): CommandExtension =>
  childReports({
    children: async () => children,
    underWay: async () => children.filter(isUnderWay),
    descendants: async () => [],
    stop: async (_, id) => ({ ...findRunning(children, id), status: "cancelled" }),
    spawn: () => Promise.reject(new Error("Commands never spawn")),
  })

export const COMMANDS = allCommands(reportsOn([]).commands)

export type CommandSetup = Setup & { commandHost?: Partial<CommandHost>; children?: ChildReport[] }

export type CommandLine = {
  chat: Conversation
  /** The answer's text, with a prompt for the model marked as one. */
  dcp(line: string): Promise<string>
  progress: string[]
  context(): CommandContext
}

export function commandLine({ commandHost, children = [], ...setup }: CommandSetup = {}): CommandLine {
  const chat = conversation(setup)
  const progress: string[] = []
  const context = (): CommandContext => ({
    engine: chat.engine,
    extension: reportsOn(children),
    host: {
      recentSessions: async () => [{ id: chat.id, title: "This one", createdAt: 0 }],
      agentNames: async () => ["build", "plan"],
      progress: (_, text) => void progress.push(text),
      limitations: [],
      ...commandHost,
    },
  })
  async function dcp(line: string): Promise<string> {
    const answer = await runCommand(context(), chat.id, line)
    return answer.kind === "text" ? answer.text : `PROMPT ${answer.prompt}`
  }
  return { chat, dcp, progress, context }
}
