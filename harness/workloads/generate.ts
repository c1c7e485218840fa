// Makes tasks from seeds. Sizes follow the window, so that work which barely fits and work which does not both occur.
import { createHash } from "node:crypto"
import { type Dice, diceFor } from "../opencode/content.ts"
import { MODELS, type Model } from "../provider/models.ts"
import { HOSTS } from "./hosts.ts"
import {
  collectReports,
  compareFile,
  compareRuns,
  editFiles,
  explore,
  holdInView,
  pollLog,
  runCheck,
  takeScreenshots,
  writeFindings,
} from "./phases.ts"
import type { Goal, Task, Turn } from "./task.ts"
import { type Builder, createBuilder, LINE_TOKENS, MOST_LINES, numbered, type SourceFile } from "./workspace.ts"

/** One model for each way of pricing and caching a prompt. */
export const PRICED_MODELS = {
  breakpoints: MODELS.claude,
  prefix: MODELS.compatible,
  cheapReads: {
    ...MODELS.thinkingCompatible,
    id: "deepseek-v4",
    prices: { input: 0.5, output: 1, cacheRead: 0.01, cacheWrite: 0 },
  },
  boundReasoning: { ...MODELS.boundClaude, prices: { input: 4, output: 20, cacheRead: 0.2, cacheWrite: 5 } },
  uncached: MODELS.uncached,
} satisfies Record<string, Model>

const WINDOWS = [
  { context: 32_768, output: 4_096 },
  { context: 64_000, output: 8_000 },
  { context: 128_000, output: 32_000 },
  { context: 200_000, output: 32_000 },
  { context: 400_000, output: 32_000 },
  { context: 1_000_000, output: 32_000 },
]

/** Work is sized to the window up to here. Few people need more than this in view at once. */
const LARGEST_ROOM = 400_000

interface Scene {
  dice: Dice
  builder: Builder
  /** Tokens that the work can take before the host compacts. */
  room: number
  parallelCalls: number
  /** The source files that the model has read so far. */
  known: SourceFile[]
}

type Work = Pick<Task, "details" | "turns">

const between = (dice: Dice, least: number, most: number): number => least + dice.below(most - least + 1)
const oneOf = <Item>(dice: Dice, items: readonly Item[]): Item => items[dice.below(items.length)] as Item
const chance = (dice: Dice, percent: number): boolean => dice.below(100) < percent
const linesFor = (tokens: number): number => Math.max(10, Math.min(MOST_LINES, Math.floor(tokens / LINE_TOKENS)))
const pathsOf = (files: readonly SourceFile[]): string => files.map(({ path }) => path).join(", ")
const sizeOf = (files: readonly SourceFile[]): string =>
  `${files.length} files of ${files[0]?.current().lines.length} lines`

/** At least `count` new files, which together take `percent` of the room. */
function filesFilling({ builder, room, known }: Scene, percent: number, count: number): SourceFile[] {
  const tokens = (room * percent) / 100
  const enough = Math.max(count, Math.ceil(tokens / (MOST_LINES * LINE_TOKENS)))
  const files = numbered(enough, () => builder.sourceFile(linesFor(tokens / enough)))
  known.push(...files)
  return files
}

/** Steps whose results are needed only once. */
function sideWork(scene: Scene, steps: number): Goal[] {
  const { dice, builder, room } = scene
  return numbered(steps, () => {
    const lines = linesFor(Math.min(room / 12, between(dice, 300, 6000)))
    return chance(dice, 60) ? { needs: [builder.sourceFile(lines).current()] } : runCheck(builder, lines)
  })
}

function inView(scene: Scene): Work {
  const { dice, builder } = scene
  const before = sideWork(scene, oneOf(dice, [0, 0, 4, 12]))
  const files = filesFilling(scene, between(dice, 40, 97), between(dice, 2, 12))
  const checks = oneOf(dice, [0, 0, 3, 10])
  const prompt = chance(dice, 50) ? `Do ${pathsOf(files)} agree?` : "Do the settings of the modules agree?"
  return {
    details: `${before.length} other steps, ${sizeOf(files)}, ${checks} checks`,
    turns: [{ prompt, goals: [...before, ...holdInView(builder, files, checks)] }],
  }
}

function readThenEdit(scene: Scene): Work {
  const { dice, builder, parallelCalls, known } = scene
  const earlier = known.filter(() => chance(dice, 10))
  const files = filesFilling(scene, between(dice, 30, 130), between(dice, 5, 24))
  const edited = [...files.filter((_, at) => at === 1 || chance(dice, 75)), ...earlier]
  const references = chance(dice, 30) ? files.slice(0, 1) : []
  const [named, twoTurns] = [chance(dice, 50), chance(dice, 50)]
  const reading = explore(files, parallelCalls)
  const editing = editFiles(edited, Math.min(parallelCalls, between(dice, 1, 3)), references).flatMap((goal) =>
    chance(dice, 15) ? [goal, runCheck(builder, between(dice, 5, 60))] : [goal],
  )
  const request = `Raise the limits in ${named ? pathsOf(edited) : "the modules that need it"}.`
  const turns: Turn[] = twoTurns
    ? [
        { prompt: "Find out how the limits are set.", goals: reading },
        { prompt: request, goals: editing },
      ]
    : [{ prompt: request, goals: [...reading, ...editing] }]
  return {
    details: `${sizeOf(files)}, ${edited.length} edited, ${named ? "named" : "unnamed"}, ${twoTurns ? "two turns" : "one turn"}`,
    turns,
  }
}

function compare(scene: Scene): Work {
  const { dice, builder, room } = scene
  const [rounds, gap, byFile] = [between(dice, 1, 5), oneOf(dice, [0, 0, 2, 5, 12]), chance(dice, 50)]
  const lines = linesFor((room * between(dice, 5, 35)) / 100)
  const round = (): Goal[] =>
    (byFile ? compareFile : compareRuns)(builder, {
      lines,
      differsEvery: oneOf(dice, [1, 3, 20]),
      between: sideWork(scene, gap),
    })
  return {
    details: `${rounds} ${byFile ? "files" : "commands"} of ${lines} lines, ${gap} steps apart`,
    turns: [{ prompt: "See what the change does to the timings.", goals: numbered(rounds, round).flat() }],
  }
}

function poll(scene: Scene): Work {
  const { dice, builder, room } = scene
  const settings = holdInView(builder, filesFilling(scene, between(dice, 2, 10), 1), 0)
  const polling = {
    polls: between(dice, 8, 40),
    newLines: oneOf(dice, [2, 10, 60]),
    shownLines: linesFor(Math.min(room / 5, oneOf(dice, [1000, 4000, 12_000]))),
    byRead: chance(dice, 35),
  }
  const { polls, newLines, shownLines, byRead } = polling
  return {
    details: `${polls} ${byRead ? "reads" : "runs"}, ${newLines} new lines of up to ${shownLines}`,
    turns: [{ prompt: "Watch the deployment.", goals: [...settings, ...pollLog(builder, polling), ...settings] }],
  }
}

function reports({ dice, builder, room }: Scene): Work {
  const [steps, every] = [between(dice, 20, 100), oneOf(dice, [2, 5, 10])]
  const tokens = Math.min(
    8000,
    Math.floor((room * between(dice, 40, 250) * every) / (100 * steps)),
    Math.floor(room / 4),
  )
  const goals = collectReports(builder, { steps, lines: between(dice, 10, 60), tokens }, every)
  return {
    details: `${steps} steps, a report of ${tokens} tokens every ${every}`,
    turns: [{ prompt: "Have each area surveyed, then sum up.", goals }],
  }
}

function findings({ dice, builder }: Scene): Work {
  const survey = { steps: between(dice, 30, 120), lines: between(dice, 10, 60), tokens: between(dice, 150, 900) }
  return {
    details: `${survey.steps} reads of ${survey.lines} lines, ${survey.tokens} tokens on each`,
    turns: [{ prompt: "Review every module.", goals: writeFindings(builder, survey) }],
  }
}

function screenshots({ dice, builder, room }: Scene): Work {
  const [count, together] = [between(dice, 8, 48), between(dice, 1, 2)]
  const page = chance(dice, 50) ? builder.sourceFile(linesFor(Math.min(room / 6, 4000))) : undefined
  return {
    details: `${count} images, ${together} in view${page ? ", with edits" : ""}`,
    turns: [{ prompt: "Make the page look right.", goals: takeScreenshots(builder, count, together, page) }],
  }
}

/** A long coding session: turns of the other kinds, each sized to a part of the window. */
function mixed(scene: Scene): Work {
  const { dice, room } = scene
  const phases = [readThenEdit, readThenEdit, readThenEdit, inView, inView, compare, compare, poll, screenshots]
  const turns = numbered(between(dice, 4, 8), () =>
    oneOf(dice, phases)({ ...scene, room: Math.min(room * 0.6, between(dice, 15_000, 90_000)) }),
  ).flatMap((work) => work.turns)
  return { details: `${turns.length} turns`, turns }
}

const WORK = { inView, readThenEdit, compare, poll, reports, findings, screenshots, mixed }

export const KINDS = Object.keys(WORK) as (keyof typeof WORK)[]

/** Successive seeds take the kinds in turn. */
export function generateTask(seed: number): Task {
  // The dice of neighbouring seeds would fall alike.
  const dice = diceFor(createHash("sha1").update(`${seed}`).digest().readUInt32BE())
  const kind = KINDS[seed % KINDS.length] as keyof typeof WORK
  const host = oneOf(dice, ["v1", "v2"] as const)
  const model: Model = { ...oneOf<Model>(dice, Object.values(PRICED_MODELS)), ...oneOf(dice, WINDOWS) }
  const habits = {
    parallelCalls: oneOf(dice, [1, 1, 3, 6]),
    reasoningTokens: oneOf(dice, model.alwaysReasons ? [40, 200] : [0, 0, 100]),
    prefersRecall: chance(dice, 25),
  }
  const builder = createBuilder()
  const room = Math.min(LARGEST_ROOM, HOSTS[host].usable(model) - HOSTS[host].toolTokens - HOSTS[host].systemTokens)
  const work = WORK[kind]({ dice, builder, room, parallelCalls: habits.parallelCalls, known: [] })
  return { kind, host, model, habits, workspace: builder.workspace, ...work }
}

/** The seeds of a batch of tasks. Batches of up to 10,000 share none. */
export const seedsOf = (batch: number, count: number): number[] => numbered(count, (at) => batch * 10_000 + at)
