// Builds a task's project. Each line of its text is unique, so that it is plain whether a request shows that line.
import { edit, read, shell, task } from "../opencode/calls.ts"
import { PNG } from "../opencode/work.ts"
import type { ToolCall } from "../provider/reply.ts"
import { commandFor, type Need, type Run, type Workspace } from "./task.ts"

/** Of a source line with its line number, and roughly of every other line made here. */
export const LINE_TOKENS = 19

/** Both hosts shorten a result of much more than this. */
export const MOST_LINES = 700

export const numbered = <Item>(count: number, item: (index: number) => Item): Item[] =>
  Array.from({ length: count }, (_, index) => item(index))

export const fileText = (lines: readonly string[]): string => `${lines.join("\n")}\n`

/** What a model or a sub-agent writes. Texts with different labels share no line. */
export const prose = (label: string, tokens: number): string[] =>
  numbered(
    Math.ceil(tokens / LINE_TOKENS),
    (at) => `${label}, point ${at}: the caller retries before the lock is free.`,
  )

export interface SourceFile {
  path: string
  /** Its text after the edits made so far. */
  current(): Need
  /** Changes one more line. */
  edit(): ToolCall
}

export interface Builder {
  workspace: Workspace
  /** A number that no other file, script or text of the project has. */
  nextId(): number
  sourceFile(lines: number): SourceFile
  /** A file that holds `lines` when the task starts. */
  file(path: string, lines: readonly string[]): Need
  script(name: string, runs: readonly Run[]): { subject: string; call: ToolCall }
  screenshot(): Need
  report(tokens: number): { need: Need; call: ToolCall }
}

export const fileNeed = (path: string, lines: readonly string[]): Need => ({ lines, subject: path, fetch: read(path) })

export function createBuilder(): Builder {
  const workspace: Workspace = { files: {}, images: {}, scripts: {}, reports: {} }
  let ids = 0
  const nextId = (): number => ids++

  function file(path: string, lines: readonly string[]): Need {
    workspace.files[path] = fileText(lines)
    return fileNeed(path, lines)
  }

  function sourceFile(length: number): SourceFile {
    const id = nextId()
    const path = `src/module-${id}.ts`
    const line = (at: number, value: number): string =>
      `export const setting_${id}_${at} = compute("module ${id}", ${value})`
    let current = file(
      path,
      numbered(length, (at) => line(at, at)),
    )
    let edits = 0
    return {
      path,
      current: () => current,
      edit() {
        edits += 1
        const at = (7 * edits) % length
        const changed = line(at, 1000 + edits)
        const call = edit(path, current.lines[at] ?? "", changed)
        current = { ...current, lines: current.lines.with(at, changed), changed: true }
        return call
      },
    }
  }

  return {
    workspace,
    nextId,
    file,
    sourceFile,
    script(name, runs) {
      const path = `scripts/${name}-${nextId()}.sh`
      workspace.scripts[path] = runs
      return { subject: commandFor(path), call: shell(commandFor(path)) }
    },
    screenshot() {
      const path = `screenshots/page-${nextId()}.png`
      // Decoders ignore what follows the end of the image.
      workspace.images[path] = Buffer.concat([PNG, Buffer.from(path)]).toString("base64")
      return fileNeed(path, [workspace.images[path]])
    },
    report(tokens) {
      const id = nextId()
      const prompt = `Survey area ${id}.`
      const lines = prose(`Area ${id}`, tokens)
      workspace.reports[prompt] = lines.join("\n")
      return { need: { lines, subject: prompt }, call: task(prompt) }
    },
  }
}
