// The user's history as the forecast's command line sees it: stored sessions, each with its project's settings and models.

import { Refusal } from "../../common/errors.ts"
import { quoted } from "../../common/escape.ts"
import { dataDirectory, type Env } from "../../config/files.ts"
import { type Config, loadConfig } from "../../config/load.ts"
import { modelSettingsFor } from "../../config/resolve.ts"
import type { Settings } from "../../config/schema.ts"
import type { OpenHistory } from "../../forecast/cli.ts"
import type { Recording } from "../../forecast/script.ts"
import { withSettings } from "../../providers/overrides.ts"
import { builtInTools, tokensByTool } from "../../tools/built-in.ts"
import { describeCall } from "../actions.ts"
import { projectRoot } from "../stored.ts"
import { type Catalogue, loadCatalogue } from "./catalogue.ts"
import { databasesOf, type FoundSession, findSessions } from "./find-sessions.ts"
import type { HostVersion } from "./stored-session.ts"

/** A model that nothing lists will do, if the `models` setting gives it a price. */
function modelNamed(typed: string, catalogue: Catalogue, settings: Settings): string {
  const found = catalogue.resolve(typed)
  if ("id" in found) return found.id
  if (modelSettingsFor(settings, typed.trim()).prices?.input) return typed.trim()
  throw new Refusal(
    `No model is called ${quoted(typed)}. The nearest name is ${found.closest}. For one that OpenCode does not list, give its prices under "models" in dcp.jsonc.`,
  )
}

/** `versions` has the newest first. */
export const storedHistory =
  (versions: readonly HostVersion[], env: Env): OpenHistory =>
  async ({ directory: here, paths, model, configFile, since }) => {
    const catalogueOf = loadCatalogue(env)
    const configOf = (directory: string): Config => loadConfig({ directory, env, file: configFile })
    const repriced = model === undefined ? undefined : modelNamed(model, catalogueOf([here]), configOf(here).settings)
    const places = paths.length > 0 ? paths : databasesOf(env)
    if (places.length === 0) {
      throw new Refusal(
        `There is no OpenCode history in ${dataDirectory(env)}. Name exported sessions instead, or see the plugin at work with \`npm run demo\`.`,
      )
    }
    const ids = new Set<string>()
    const notes = new Set<string>()

    async function recordingOf(found: FoundSession): Promise<Recording | undefined> {
      const { info, directory, worktree, agent, messages, charges, version } = await found.read()
      if (ids.has(info.id)) return undefined
      ids.add(info.id)
      const root = projectRoot(worktree, directory)
      const config = configOf(directory)
      for (const { file } of config.sources.settings) notes.add(`Using the settings in ${file}`)
      for (const problem of config.problems) notes.add(`! ${problem}`)
      const { settings } = config
      const catalogue = catalogueOf(repriced ? [here] : [root, directory])
      return {
        title: info.title,
        root,
        isSubAgent: Boolean(info.parentID),
        agent,
        messages,
        countFrom: Math.max(info.time.created, since),
        host: { traits: version.traits, describe: describeCall },
        settings,
        toolTokens: tokensByTool(builtInTools(settings)),
        async modelFor(recorded) {
          const id = repriced ?? recorded
          const own = repriced ? [] : charges.filter((charge) => charge.model === id)
          return withSettings(catalogue.model(id, version, own), modelSettingsFor(settings, id))
        },
      }
    }

    const found = await findSessions(places, versions)
    return { sources: found.map((each) => ({ name: each.name, read: () => recordingOf(each) })), notes }
  }
