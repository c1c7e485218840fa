// Small fixed tasks, each of which once made the plugin loop or cost more than no plugin.
import { MODELS, type Model } from "../provider/models.ts"
import { collectReports, editFiles, explore, holdInView, writeFindings } from "./phases.ts"
import type { Goal, HostName, Task } from "./task.ts"
import { type Builder, createBuilder, numbered, type SourceFile } from "./workspace.ts"

export interface NamedTask {
  /** The hosts on which it fits the window as meant. */
  hosts: HostName[]
  /** The plugin's settings. */
  settings: object
  on(host: HostName): Task
}

interface Outline {
  details: string
  hosts?: HostName[]
  settings?: object
  window: Pick<Model, "context" | "output">
  parallelCalls?: number
  goals(builder: Builder, host: HostName): Goal[]
}

function named(outline: Outline): NamedTask {
  const { details, hosts = ["v1", "v2"], settings = {}, window, parallelCalls = 1, goals } = outline
  return {
    hosts,
    settings,
    on(host) {
      const builder = createBuilder()
      return {
        kind: "named",
        details,
        host,
        model: { ...MODELS.claude, ...window },
        habits: { parallelCalls, reasoningTokens: 0, prefersRecall: false },
        turns: [{ prompt: "Go through the modules.", goals: goals(builder, host) }],
        workspace: builder.workspace,
      }
    },
  }
}

const filesOf = (builder: Builder, count: number, lines: number): SourceFile[] =>
  numbered(count, () => builder.sourceFile(lines))

export const NAMED_TASKS = {
  twoFilesInView: named({
    details: "two files of 260 lines in view",
    hosts: ["v2"],
    window: { context: 32_768, output: 4_096 },
    goals: (builder) => holdInView(builder, filesOf(builder, 2, 260), 0),
  }),
  sevenFilesInView: named({
    details: "seven files of 640 lines in view",
    hosts: ["v1"],
    window: { context: 128_000, output: 32_000 },
    goals: (builder) => holdInView(builder, filesOf(builder, 7, 640), 0),
  }),
  twelveFilesInView: named({
    details: "twelve files of 500 lines in view",
    hosts: ["v1"],
    window: { context: 200_000, output: 32_000 },
    parallelCalls: 6,
    goals: (builder) => holdInView(builder, filesOf(builder, 12, 500), 0),
  }),
  longFindings: named({
    details: "160 small reads, with 400 tokens of findings on each",
    window: { context: 64_000, output: 8_000 },
    goals: (builder) => writeFindings(builder, { steps: 160, lines: 60, tokens: 400 }),
  }),
  manyReports: named({
    details: "160 steps of small reads, with a report at every tenth",
    window: { context: 64_000, output: 8_000 },
    goals: (builder) => collectReports(builder, { steps: 160, lines: 30, tokens: 4000 }, 10),
  }),
  readThenEdit: named({
    details: "20 files of 440 lines read, then 15 edited",
    hosts: ["v1"],
    window: { context: 200_000, output: 8_000 },
    goals(builder) {
      const files = filesOf(builder, 20, 440)
      return [...explore(files, 1), ...editFiles(files.slice(0, 15), 1)]
    },
  }),
  turnProtection: named({
    details: "25 reads with turnProtection on",
    settings: { turnProtection: { enabled: true } },
    window: { context: 32_000, output: 4_000 },
    // The protected steps nearly fill the room that each host leaves.
    goals: (builder, host) => explore(filesOf(builder, 25, host === "v1" ? 200 : 100), 1),
  }),
} satisfies Record<string, NamedTask>
