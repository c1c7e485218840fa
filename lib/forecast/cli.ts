// `npm run forecast`: reads its arguments, replays the history that it is given, and prints or writes the result.

import { writeFileSync } from "node:fs"
import { resolve } from "node:path"
import { parseArgs } from "node:util"
import { Refusal } from "../common/errors.ts"
import { oneLine, quoted } from "../common/escape.ts"
import { atMost, counted } from "../common/format.ts"
import { layerOfFile } from "../config/check.ts"
import type { Env } from "../config/files.ts"
import { type Forecast, makeForecast, type RecordingSource } from "./forecast.ts"
import { forecastPage } from "./page.ts"
import type { Replay } from "./replay.ts"
import { forecastText, sessionsIn } from "./text.ts"

/** Paths are absolute. With none, the history is OpenCode's own. */
type HistorySelection = { directory: string; paths: string[]; model?: string; configFile?: string; since: number }

/** As the sources are read, `notes` fills with lines about the projects' settings: where they are from, and their faults. */
export type OpenHistory = (
  selection: HistorySelection,
) => Promise<{ sources: RecordingSource[]; notes: ReadonlySet<string> }>

export type Terminal = {
  env: Env
  stdout: { write(text: string): unknown }
  stderr: Terminal["stdout"] & { isTTY?: boolean }
}

const USAGE = `Usage: npm run forecast -- [options] [exported sessions, or folders of them]

Replays your OpenCode history with and without Secateur. It changes nothing and uses no network.

  --model NAME    Price every session as this model, such as claude-opus-5-5
  --config FILE   Try the settings in this dcp.jsonc, on top of your own
  --since WHEN    Count only requests since a date (2026-12-01) or in the last days (30d)
  --html FILE     Also write the report as a page with charts
  --json          Print a row for each session and model, and the totals, as JSON
`

const OPTIONS = {
  model: { type: "string" },
  config: { type: "string" },
  since: { type: "string" },
  html: { type: "string" },
  json: { type: "boolean" },
  help: { type: "boolean", short: "h" },
} as const

const DAY_MS = 86_400_000
const NOTES_SHOWN = 20
/** Milliseconds between reports of progress. Away from a terminal each one takes a line. */
const PROGRESS_MS = { terminal: 100, file: 5000 }

function timeOf(typed: string): number {
  const days = /^(\d{1,5}) ?d(?:ays?)?$/i.exec(typed.trim())?.[1]
  if (days) return Date.now() - Number(days) * DAY_MS
  const date = typed.trim()
  // Other orders of day and month are ambiguous, and a day that does not exist would roll over into the next month.
  if (new Date(date).toJSON()?.slice(0, 10) === date) return Date.parse(`${date}T00:00`)
  throw new Refusal(`--since takes a date such as 2026-12-01, or a number of days such as 30d, not ${quoted(typed)}.`)
}

function parse(args: string[]): ReturnType<typeof parseArgs<{ options: typeof OPTIONS; allowPositionals: true }>> {
  try {
    return parseArgs({ args, options: OPTIONS, allowPositionals: true })
  } catch (error) {
    throw new Refusal(`${oneLine((error as Error).message.replace(/\. .*/s, "."))}\n\n${USAGE}`)
  }
}

function progressOn({ stderr }: Terminal, total: number): { show(read: number): void; clear(): void } {
  let shownAt = Date.now()
  return {
    show(read) {
      if (Date.now() - shownAt < PROGRESS_MS[stderr.isTTY ? "terminal" : "file"]) return
      shownAt = Date.now()
      stderr.write(`Replaying session ${read + 1} of ${total}…${stderr.isTTY ? "\r" : "\n"}`)
    },
    clear: () => void (stderr.isTTY && stderr.write("\x1b[K")),
  }
}

const toJson = (value: unknown): string =>
  JSON.stringify(value, (_, each: unknown) =>
    typeof each === "number" ? Number(each.toFixed(each > 1e3 ? 0 : 6)) : each,
  )

/** Writes each row as it comes, so that none has to be kept. */
function jsonOn({ stdout }: Terminal): { row(replayed: Replay): void; end(forecast: Forecast): void } {
  let separator = ""
  stdout.write('{"rows":[')
  return {
    row({ title, root, time, isSubAgent, models }) {
      for (const part of models) {
        stdout.write(`${separator}\n${toJson({ title, project: root, time: new Date(time), isSubAgent, ...part })}`)
        separator = ","
      }
    },
    end: ({ sessions, totals, models, projects, subAgents, failures }) =>
      void stdout.write(`\n],${toJson({ sessions, totals, models, projects, subAgents, failures }).slice(1)}\n`),
  }
}

async function run(args: string[], openHistory: OpenHistory, terminal: Terminal): Promise<number> {
  const { env, stdout, stderr } = terminal
  const { values, positionals } = parse(args)
  if (values.help) {
    stdout.write(USAGE)
    return 0
  }
  const taken = Object.keys(OPTIONS).find((name) => env[`npm_config_${name}`] && !(name in values))
  if (taken)
    throw new Refusal(`npm kept --${taken} for itself. Put -- before the options: npm run forecast -- --${taken} …`)

  // npm runs a script in the package's folder, and says where it was itself started.
  const directory = env.INIT_CWD ?? process.cwd()
  const [configFile, page] = [values.config, values.html].map((path) => path && resolve(directory, path))
  // Taken for a switch, --html would overwrite the export that follows it.
  if (page !== undefined && !/\.html?$/i.test(page))
    throw new Refusal("--html takes the name of a page to write, such as forecast.html.")
  const mistakes = configFile ? layerOfFile(configFile).mistakes : []
  if (mistakes.length > 0)
    throw new Refusal(mistakes.map(({ message }) => oneLine(`${configFile}: ${message}`)).join("\n"))
  const since = values.since === undefined ? 0 : timeOf(values.since)
  const paths = positionals.map((path) => resolve(directory, path))
  const { sources, notes } = await openHistory({ directory, paths, model: values.model, configFile, since })

  const progress = progressOn(terminal, sources.length)
  const json = values.json ? jsonOn(terminal) : undefined
  const forecast = await makeForecast(sources, { onProgress: progress.show, onReplay: json?.row })
  progress.clear()
  json?.end(forecast)
  const faults = forecast.failures.map((failure) => `! ${failure}`)
  for (const line of [...atMost(NOTES_SHOWN, [...notes]), ...atMost(NOTES_SHOWN, faults)]) stderr.write(`${line}\n`)
  if (forecast.sessions === 0) {
    const children = sessionsIn(forecast.subAgents)
    const besides = children > 0 ? `, other than ${counted(children, "session")} of sub-agents` : ""
    throw new Refusal(`Found no session with a request to replay${since ? ` since ${values.since}` : ""}${besides}.`)
  }
  if (!json) stdout.write(`${forecastText(forecast)}\n`)
  if (page) {
    writeFileSync(page, forecastPage(forecast))
    stderr.write(`\nWrote ${oneLine(page)}\n`)
  } else if (!json) stderr.write("\nFor a page with charts: npm run forecast -- --html forecast.html\n")
  return 0
}

/** Returns the exit code: 1 where there is no forecast to give. */
export async function runForecast(args: string[], openHistory: OpenHistory, terminal: Terminal): Promise<number> {
  try {
    return await run(args, openHistory, terminal)
  } catch (error) {
    const { message } = error as Error
    terminal.stderr.write(`${error instanceof Refusal ? message : `The forecast failed: ${oneLine(message)}`}\n`)
    return 1
  }
}
