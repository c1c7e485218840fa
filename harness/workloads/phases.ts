// The kinds of work that tasks are made of. Each takes its sizes, and gives the goals that the model works through.
import type { Goal, Need } from "./task.ts"
import { type Builder, fileNeed, fileText, numbered, prose, type SourceFile } from "./workspace.ts"

const inBatches = <Item>(items: readonly Item[], size: number): Item[][] =>
  numbered(Math.ceil(items.length / size), (at) => items.slice(at * size, (at + 1) * size))

const textsOf = (files: readonly SourceFile[]): Need[] => files.map((file) => file.current())

/** Reads each file once, `batch` of them at a time. */
export const explore = (files: readonly SourceFile[], batch: number): Goal[] =>
  inBatches(files, batch).map((some) => ({ needs: textsOf(some) }))

/** Runs a command and reads what it prints, which is the same each time. */
export function runCheck(builder: Builder, length: number): Goal {
  const id = builder.nextId()
  const lines = numbered(length, (at) => `ok ${at} - suite ${id} accepts a request of ${at} items (${at % 90} ms)`)
  const { subject, call } = builder.script("check", [{ output: fileText(lines) }])
  return { needs: [{ lines, subject, fetch: call }] }
}

/** Needs all the files in view at once, and goes on needing them while it runs `checks` short commands. */
export function holdInView(builder: Builder, files: readonly SourceFile[], checks: number): Goal[] {
  const needs = textsOf(files)
  return [{ needs }, ...numbered(checks, () => ({ needs: [...needs, ...(runCheck(builder, 4).needs ?? [])] }))]
}

/** Edits each file with its current text in view, and that of the `references` too. */
export function editFiles(files: readonly SourceFile[], batch: number, references: SourceFile[] = []): Goal[] {
  return inBatches(files, batch).map((some) => ({
    needs: textsOf([...references, ...some]),
    calls: some.map((file) => file.edit()),
  }))
}

export interface Comparison {
  lines: number
  /** Every so many lines, one differs between the two versions. */
  differsEvery: number
  /** Other work, done after seeing the first version and before making the second. */
  between: Goal[]
}

function twoVersions(builder: Builder, { lines, differsEvery }: Comparison): [string[], string[]] {
  const id = builder.nextId()
  const version = (shift: number): string[] =>
    numbered(lines, (at) => `case_${id}_${at},median,${100 + at + (at % differsEvery ? 0 : shift)},ms,passed`)
  return [version(0), version(37)]
}

/** Reads a file, regenerates it by a command, and needs the old and the new text together. */
export function compareFile(builder: Builder, comparison: Comparison): Goal[] {
  const [before, after] = twoVersions(builder, comparison)
  const path = `out/results-${builder.nextId()}.csv`
  const { call } = builder.script("regenerate", [{ output: "Regenerated.\n", writes: { [path]: fileText(after) } }])
  return [
    { needs: [builder.file(path, before)] },
    ...comparison.between,
    { calls: [call] },
    {
      needs: [
        { ...fileNeed(path, after), changed: true },
        { lines: before, subject: path },
      ],
    },
  ]
}

/** Runs a command twice, and needs both outputs together. */
export function compareRuns(builder: Builder, comparison: Comparison): Goal[] {
  const [before, after] = twoVersions(builder, comparison)
  const { subject, call } = builder.script("measure", [{ output: fileText(before) }, { output: fileText(after) }])
  const first = { lines: before, subject }
  return [
    { calls: [call] },
    { needs: [first] },
    ...comparison.between,
    { needs: [{ lines: after, subject, fetch: call, changed: true }, first] },
  ]
}

export interface Polling {
  polls: number
  /** The lines that the log gains between polls, and how many of its last lines a poll shows. */
  newLines: number
  shownLines: number
  /** The command only waits, and the model reads the log's file. Otherwise the command prints the log. */
  byRead: boolean
}

/** Watches a growing log. Successive polls repeat lines on purpose. */
export function pollLog(builder: Builder, { polls, newLines, shownLines, byRead }: Polling): Goal[] {
  const id = builder.nextId()
  const path = `logs/deploy-${id}.log`
  const log = numbered(
    polls * newLines,
    (at) => `[${at}] INFO deploy ${id}: replica ${at % 7} answered in ${at % 800} ms`,
  )
  const tails = numbered(polls, (at) => log.slice(0, (at + 1) * newLines).slice(-shownLines))
  const runs = tails.map(fileText).map((text) => ({ output: byRead ? "Running.\n" : text, writes: { [path]: text } }))
  const { call } = builder.script("poll", runs)
  return tails.flatMap((tail) => [{ calls: [call] }, { needs: [{ ...fileNeed(path, tail), changed: true }] }])
}

export interface Survey {
  steps: number
  /** Of the small file that each step reads. */
  lines: number
  /** Of each report, or of what the model writes about each file. */
  tokens: number
}

/** Reads small files, has a sub-agent report at every so many steps, and ends with all the reports in view. */
export function collectReports(builder: Builder, { steps, lines, tokens }: Survey, every: number): Goal[] {
  const reports: Need[] = []
  const goals = numbered(steps, (step): Goal => {
    if ((step + 1) % every) return { needs: [builder.sourceFile(lines).current()] }
    const { need, call } = builder.report(tokens)
    reports.push(need)
    return { calls: [call] }
  })
  return [...goals, { needs: reports }]
}

/** Reads small files, and writes at length about each. */
export const writeFindings = (builder: Builder, { steps, lines, tokens }: Survey): Goal[] =>
  numbered(steps, () => {
    const file = builder.sourceFile(lines)
    return { needs: [file.current()], text: prose(`Finding ${builder.nextId()}`, tokens).join("\n") }
  })

/** Looks at one screenshot after another, with the last `inView` of them together. With a `page`, edits it each time. */
export function takeScreenshots(builder: Builder, count: number, inView: number, page?: SourceFile): Goal[] {
  const shots = numbered(count, builder.screenshot)
  return shots.flatMap((_, at) => [
    { needs: shots.slice(0, at + 1).slice(-inView) },
    ...(page ? editFiles([page], 1) : []),
  ])
}
