// Pieces of scripted work that several tests play.
import type { Reply } from "../provider/reply.ts"
import { type Recorded, textOf } from "../provider/traffic.ts"
import { call, read } from "./calls.ts"
import { plantedLine, sourcePath } from "./content.ts"
import type { Files } from "./sandbox.ts"

/** One pixel. */
export const PNG = Buffer.from(
  "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==",
  "base64",
)

export const readFile = (index: number): Reply => ({ calls: [read(sourcePath(index))] })

/** Reads the files of `sourceFiles` from index `from` up to `to`, one a step. */
export const readFiles = (from: number, to: number): Reply[] =>
  Array.from({ length: to - from }, (_, at) => readFile(from + at))

export const recall = (args: Record<string, unknown>): Reply => ({ calls: [call("recall", args)] })

export const compress = (refs: string, summary?: string): Reply => ({ calls: [call("compress", { refs, summary })] })

/** How many times a request shows the file of this index. */
export const copiesOf = (index: number, request: Recorded): number =>
  textOf(request).split(plantedLine(index)).length - 1

/** The results that hold a marker. */
export const markersIn = (request: Recorded): string[] =>
  request.blocks.flatMap(({ kind, text }) => (kind === "result" && text.includes("[pruned") ? [text] : []))

/** Another plugin, which a project loads as `./name`. */
export const pluginFiles = (name: string, source: string): Files => ({
  [`.opencode/${name}/package.json`]: JSON.stringify({ name, type: "module", main: "index.js" }),
  [`.opencode/${name}/index.js`]: source,
})
