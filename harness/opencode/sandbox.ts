// A throwaway home, and an environment in which the host sees nothing of the user's and fetches nothing.
import { randomInt } from "node:crypto"
import { mkdirSync, realpathSync, writeFileSync } from "node:fs"
import { tmpdir } from "node:os"
import { delimiter, dirname, join } from "node:path"
import { rgPath } from "@vscode/ripgrep"

export type Files = Record<string, string | Uint8Array>
export type Environment = Record<string, string | undefined>

export interface Sandbox {
  root: string
  home: string
  /** OpenCode's global directories. */
  configDirectory: string
  dataDirectory: string
  env: Environment
}

const SWITCHED_OFF = ["AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD", "DEFAULT_PLUGINS", "CLAUDE_CODE", "EXTERNAL_SKILLS"]

/** The host tells the model the date, so midnight would change the prompt in mid-test. */
function zoneAtNoon(): string {
  const behind = new Date().getUTCHours() - 12
  return `Etc/GMT${behind < 0 ? "" : "+"}${behind}`
}

/** Paths end up in prompts. Six digits are always two tokens, where the letters of `mkdtemp` are two to six. */
export function freshDirectory(prefix: string): string {
  const directory = `${prefix}${randomInt(100_000, 1_000_000)}`
  const isNew = mkdirSync(directory, { recursive: true, mode: 0o700 }) !== undefined
  return isNew ? directory : freshDirectory(prefix)
}

export function createSandbox(extra: Environment = {}): Sandbox {
  const root = realpathSync(freshDirectory(join(tmpdir(), "secateur-rig-")))
  const home = join(root, "home")
  const directories = {
    HOME: home,
    TMPDIR: join(root, "tmp"),
    XDG_CONFIG_HOME: join(home, ".config"),
    XDG_DATA_HOME: join(home, ".local", "share"),
    XDG_STATE_HOME: join(home, ".local", "state"),
    XDG_CACHE_HOME: join(home, ".cache"),
  }
  for (const directory of Object.values(directories)) mkdirSync(directory, { recursive: true })
  return {
    root,
    home,
    configDirectory: join(directories.XDG_CONFIG_HOME, "opencode"),
    dataDirectory: join(directories.XDG_DATA_HOME, "opencode"),
    env: {
      ...directories,
      ...Object.fromEntries(SWITCHED_OFF.map((name) => [`OPENCODE_DISABLE_${name}`, "1"])),
      // The host downloads ripgrep unless it finds one.
      PATH: [dirname(rgPath), process.env.PATH].join(delimiter),
      NO_COLOR: "1",
      TZ: zoneAtNoon(),
      npm_config_offline: "true",
      ...extra,
    },
  }
}

export function writeFiles(directory: string, files: Files): void {
  for (const [name, content] of Object.entries(files)) {
    const path = join(directory, name)
    mkdirSync(dirname(path), { recursive: true })
    writeFileSync(path, content)
  }
}
