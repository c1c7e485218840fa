// Runs `/dcp …`.

import { Refusal, traceOf } from "../common/errors.ts"
import { oneLine } from "../common/escape.ts"
import { paragraphs } from "../common/format.ts"
import type { Answer, Command, CommandContext } from "./command.ts"
import { compress, decompress, recompress } from "./compressions.ts"
import { context } from "./context.ts"
import { doctor } from "./doctor.ts"
import { forecast } from "./forecast.ts"
import { leave } from "./leave.ts"
import { log } from "./log.ts"
import { pin, unpin } from "./pins.ts"
import { preview } from "./preview.ts"
import { restore } from "./restore.ts"
import { search } from "./search.ts"
import { show } from "./show.ts"
import { stats } from "./stats.ts"
import { sweep } from "./sweep.ts"
import { manual, off, on } from "./switches.ts"

const sectionsWith = (added: readonly Command[]): Record<string, readonly Command[]> => ({
  See: [stats, context, preview, log, show, search, ...added, forecast, doctor],
  Control: [sweep, restore, pin, unpin, off, on, leave],
  Summaries: [compress, decompress, recompress, manual],
})

/** The plugin's own commands, and those `added` by an optional feature. */
export const allCommands = (added: readonly Command[]): Command[] => Object.values(sectionsWith(added)).flat()

/** The slash commands that a host registers. Each one's arguments, after its `prefix`, make a line to run. */
export const SLASH_COMMANDS = [
  { name: "dcp", prefix: "", description: "See and control context pruning (Secateur)" },
  { name: "dcp-compress", prefix: "compress ", description: "Have the model summarise finished work" },
] as const

const MOST_LINE_CHARS = 20_000

const helpLine = ({ name, takes, summary }: Command): string => `/dcp ${name}${takes ? ` ${takes}` : ""} - ${summary}`

const help = (added: readonly Command[]): string =>
  paragraphs(
    "Secateur prunes old context. Nothing is lost.",
    ...Object.entries(sectionsWith(added)).map(([title, commands]) => [title, ...commands.map(helpLine)]),
  )

/** `opencode run` puts quotes around an argument that holds a space, and so do people. */
const unquoted = (text: string): string => text.trim().replace(/^(["'`])([^"'`]*)\1$/, (_, __, inner) => inner.trim())

async function dispatch(given: CommandContext, sessionID: string, line: string): Promise<string | Answer> {
  if (line.length > MOST_LINE_CHARS) return `A command may have ${MOST_LINE_CHARS} characters at most.`
  const [, word = "", rest = ""] = /^(\S*)(.*)$/s.exec(unquoted(line)) ?? []
  const name = word.toLowerCase()
  const command = allCommands(given.extension.commands).find((each) => each.name === name)
  const argument = unquoted(rest)
  if (!command)
    return paragraphs(
      name && name !== "help" && `There is no /dcp ${oneLine(word, 40)}.`,
      help(given.extension.commands),
    )
  if (argument && !command.takes) return `/dcp ${name} takes no argument.`
  return command.run({ ...given, sessionID, argument })
}

/** `line` is what follows `/dcp`. Never rejects: a failure is an answer too. */
export async function runCommand(given: CommandContext, sessionID: string, line: string): Promise<Answer> {
  try {
    const answer = await dispatch(given, sessionID, line)
    return typeof answer === "string" ? { kind: "text", text: answer } : answer
  } catch (error) {
    if (error instanceof Refusal) return { kind: "text", text: error.message }
    given.engine.log.error("command", traceOf(error))
    return { kind: "text", text: `The command failed: ${oneLine(`${(error as Error).message ?? error}`, 300)}` }
  }
}
