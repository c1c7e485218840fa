// What the plugin reports and leaves on disk.
import { readdirSync, readFileSync } from "node:fs"
import { join } from "node:path"
import type { Sandbox } from "./sandbox.ts"
import type { Session } from "./session.ts"

export const filesUnder = (directory: string): string[] =>
  readdirSync(directory, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.parentPath, entry.name))

export const debugLog = ({ configDirectory }: Sandbox): string =>
  filesUnder(join(configDirectory, "logs/dcp/daily"))
    .map((path) => readFileSync(path, "utf8"))
    .join("")

/** The dollars that `/dcp stats` says this session has saved. */
export async function netSaving(session: Session): Promise<number> {
  const { text } = await session.command("/dcp stats")
  const [, sign, dollars] = /Net saved: (-?)\$([\d.]+)/.exec(text) ?? []
  if (!dollars) throw new Error(`No net saving in:\n${text}`)
  return Number(sign + dollars)
}
