// Finding, reading and checking the configuration.
import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from "node:fs"
import { tmpdir } from "node:os"
import { dirname, join } from "node:path"
import fc from "fast-check"
import { afterEach, beforeEach, describe, expect, it } from "vitest"
import { DCP_KEYS, fileSchema } from "../../lib/config/dcp-keys.ts"
import { fieldsUnder } from "../../lib/config/fields.ts"
import { configDirectory, dataDirectory, logDirectory } from "../../lib/config/files.ts"
import { loadConfig } from "../../lib/config/load.ts"
import { contextLimit, settingsFor, tokenLimit } from "../../lib/config/resolve.ts"
import { DEFAULT_SETTINGS, settingsSchema } from "../../lib/config/schema.ts"

const GLOBAL = "config/opencode/dcp.jsonc"
const CUSTOM = "custom/dcp.json"
const PROJECT = "project/.opencode/dcp.jsonc"

let root
beforeEach(() => {
  root = mkdtempSync(join(tmpdir(), "secateur-config-"))
})
afterEach(() => rmSync(root, { recursive: true }))

function load(files = {}, options = undefined) {
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(root, name)), { recursive: true })
    const raw = typeof content === "string" || Buffer.isBuffer(content)
    writeFileSync(join(root, name), raw ? content : JSON.stringify(content))
  }
  const env = { XDG_CONFIG_HOME: join(root, "config"), OPENCODE_CONFIG_DIR: join(root, "custom") }
  return loadConfig({ directory: join(root, "project/src/deep"), env, options })
}

const loadOne = (content) => load({ [PROJECT]: content })
const nested = (path, value) => path.reduceRight((inner, key) => ({ [key]: inner }), value)

describe("layers", () => {
  it("gives the defaults when there is no file", () => {
    expect(load()).toEqual({
      settings: DEFAULT_SETTINGS,
      problems: [],
      suspended: undefined,
      notes: [],
      sources: { files: [], settings: [] },
    })
  })

  it("lays each over the one before, and adds up protections", () => {
    const { settings, problems } = load(
      {
        [GLOBAL]: {
          debug: true,
          protectedTools: ["a"],
          turnProtection: { turns: 1 },
          subagents: { maxChildren: 1, reportChars: 1, idleSeconds: 1 },
        },
        [CUSTOM]: { protectedTools: ["b", "a"], subagents: { maxChildren: 2, reportChars: 2, idleSeconds: 2 } },
        [PROJECT]: { protectedTools: [], subagents: { maxChildren: 3, reportChars: 3 } },
      },
      { protectedTools: ["c"], subagents: { maxChildren: 4 } },
    )
    expect(problems).toEqual([])
    expect(settings).toMatchObject({
      debug: true,
      protectedTools: ["a", "b", "c"],
      turnProtection: { enabled: false, turns: 1 },
      subagents: { maxChildren: 4, reportChars: 3, idleSeconds: 2, approvalSeconds: 60 },
    })
    expect(DEFAULT_SETTINGS.protectedTools).toEqual([])
  })

  it("reads the nearest .opencode that has a file, and none beyond", () => {
    const files = { ".opencode/dcp.json": { debug: true }, "project/src/.opencode/other.md": "", [PROJECT]: {} }
    expect(load(files).sources.files).toEqual([join(root, PROJECT)])
  })

  it("reads both names in one folder, and says so", () => {
    const config = load({
      "project/.opencode/dcp.json": { protectedTools: ["a"], pruneNotification: "off" },
      [PROJECT]: { protectedTools: ["b"], pruneNotification: "minimal" },
    })
    expect(config.settings).toMatchObject({ protectedTools: ["a", "b"], pruneNotification: "minimal" })
    expect(config.notes).toEqual([expect.stringContaining("both read")])
  })

  it("reads a folder once when two places name it", () => {
    load({ [GLOBAL]: { debug: 3 } })
    const env = { XDG_CONFIG_HOME: join(root, "config"), OPENCODE_CONFIG_DIR: join(root, "config/opencode/") }
    expect(loadConfig({ directory: root, env }).problems).toHaveLength(1)
  })

  it("tells which file each setting in force came from", () => {
    const { sources } = load({
      [GLOBAL]: { debug: true, schedule: "eager", protectedTools: ["a"] },
      [PROJECT]: { debug: false, protectedTools: ["b"] },
    })
    expect(sources.settings).toEqual([
      { key: "schedule", value: "eager", file: join(root, GLOBAL) },
      { key: "protectedTools", value: ["a"], file: join(root, GLOBAL) },
      { key: "protectedTools", value: ["b"], file: join(root, PROJECT) },
    ])
  })

  it("finds its folders from the environment", () => {
    const env = { HOME: "/h", USERPROFILE: "/h", XDG_CONFIG_HOME: "" }
    expect(configDirectory(env)).toBe(join("/h/.config/opencode"))
    expect(dataDirectory(env)).toBe(join("/h/.local/share/opencode"))
    expect(dataDirectory({ XDG_DATA_HOME: "/d" })).toBe(join("/d/opencode"))
    expect(logDirectory({ XDG_CONFIG_HOME: "/c" })).toBe(join("/c/opencode/logs/dcp"))
  })
})

describe("a file as people save it", () => {
  it.each([
    '\uFEFF{"schedule":"eager","protectedTools":["a","b"]}',
    '// mine\r\n{\r\n/* x */ "schedule":"eager",\r\n"protectedTools":["a","b",],\r\n}\r\n',
    '{" Schedule ":" EAGER ","protectedtools":[" a","b "]}',
    '{"schedule":"eager","protectedTools":["a"],"protectedTools":["b"],"schedule":"eager"}',
  ])("reads %j like a clean one", (text) => {
    const { settings, problems } = loadOne(text)
    expect(problems).toEqual([])
    expect(settings).toEqual({ ...DEFAULT_SETTINGS, schedule: "eager", protectedTools: ["a", "b"] })
  })

  it.each(["", "\uFEFF\r\n", "// nothing yet"])("takes %j as empty", (text) => {
    expect(loadOne(text)).toMatchObject({ settings: DEFAULT_SETTINGS, problems: [] })
  })

  it("loses nothing from a section that is written twice", () => {
    const { settings } = loadOne('{"commands":{"protectedTools":["a"]},"commands":{"enabled":false}}')
    expect(settings.commands).toEqual({ enabled: false, protectedTools: ["a"] })
  })
})

describe("a harmless mistake", () => {
  it.each([
    [{ schedule: "eagre" }, '"schedule" is "eagre", but should be one of "cost", "eager"; did you mean "eager"?'],
    [{ debgu: true }, 'unknown key "debgu"; did you mean "debug"?'],
    [{ colour: "red" }, 'unknown key "colour"; expected one of'],
    [
      { strategies: { purgeErrors: { turns: -1 } } },
      '"strategies.purgeErrors.turns" is -1, but should be a whole number, 0 or more',
    ],
    [{ strategies: { stale: { enabled: "yes" } } }, "should be true or false"],
    [{ strategies: { stale: true } }, '"strategies.stale" is true, but should be an object'],
    [{ stratgies: { purgeErrors: { turns: 2 } } }, 'did you mean "strategies"?'],
    [{ compress: { maxContextLimit: "150%" } }, 'a share of the window such as "70%"'],
    [{ compress: { maxContextLimit: 0.8 } }, "a count of tokens"],
    [{ compress: { modelMaxLimits: { sonnet: 5 } } }, 'expected a key such as "provider/model"'],
    [{ maxChildren: 3 }, 'did you mean "subagents.maxChildren"?'],
    [{ subagents: 3 }, "should be an object"],
    [{ subagents: { prune: "explore" } }, "should be true, false or a list of agents"],
  ])("%j gets one message, and the rest applies", (mistake, message) => {
    const { settings, problems, suspended } = loadOne({ ...mistake, pruneNotification: "off" })
    expect(problems).toEqual([expect.stringContaining(message)])
    expect(problems[0]).toContain(join(root, PROJECT))
    expect(suspended).toBeUndefined()
    expect(settings).toEqual({ ...DEFAULT_SETTINGS, pruneNotification: "off" })
  })

  it("leaves the value of the layer below in force", () => {
    const { settings, problems } = load({ [GLOBAL]: { schedule: "eager" } }, { schedule: 1 })
    expect(settings.schedule).toBe("eager")
    expect(problems).toEqual([expect.stringContaining("options in opencode.json")])
  })

  it("cannot reach a prototype", () => {
    const { settings, problems } = loadOne(
      '{"__proto__":{"debug":true},"agents":{"__proto__":{"schedule":"eager"},"constructor":{"schedule":"eager"}}}',
    )
    expect(problems).toHaveLength(2)
    expect(settings.agents).toEqual({ constructor: { schedule: "eager" } })
    expect([{}.debug, {}.schedule, Object.schedule]).toEqual([undefined, undefined, undefined])
  })

  it("cannot forge a line or an escape in its message", () => {
    expect(loadOne({ "a\n\u001b[2J": 1 }).problems).toEqual([expect.stringContaining("a\\n\\u001b[2J")])
  })
})

describe("a mistake that may have dropped a protection", () => {
  it.each([
    { protectedTools: "bash" },
    { protectedTools: null },
    { protectedFilePatterns: ["a", 3] },
    { protectedFilePatterns: ["!a"] },
    { protectedTool: ["a"] },
    { protected_tools: ["a"] },
    { protetcedFilePatterns: ["a"] },
    { protectedFiles: ["a"] },
    { strategies: { protectedTools: ["a"] } },
    { strategies: { stale: { protectedFilePatterns: ["a"] } } },
    { strategies: { stael: { enabled: false } } },
    { strategies: { dedup: false } },
    { strategies: { stale: false } },
    { strategies: [{ stale: { protectedTools: ["a"] } }] },
    { stratgies: { stale: { protectedTools: ["a"] } } },
    { whatever: { deep: [{ protectedTools: ["a"] }] } },
    { subagents: { protectedTools: ["a"] } },
    { debug: { protectedTools: ["a"] } },
    { tools: { protectedTools: ["a"] } },
    { tools: { settings: { protectedTools: "a" } } },
    { agents: { protectedTools: ["a"] } },
    { agents: { turnProtection: { enabled: true } } },
    { agents: { plan: false } },
    { agents: { plan: { protectedTools: "a" } } },
    { agents: { plan: { enabled: "no" } } },
    { agents: { plan: { compress: { permission: "deny" } } } },
    { agent: { plan: { enabled: false } } },
    { "strategies.stale.enabled": false },
    { stale: { enabled: false } },
    { enabled: "false" },
    { enabled: 0 },
    { enable: false },
    { disabled: true },
    { turnProtection: true },
    { turnProtection: { enabled: true, turns: "ten" } },
    { turnProtection: { enable: true } },
    { manualMode: { automaticStrategies: "off" } },
    { compress: { permission: "denied" } },
  ])("%j stops new cuts", (mistake) => {
    const { problems, suspended, settings } = loadOne({ ...mistake, pruneNotification: "off" })
    expect(problems).toEqual([suspended])
    expect(settings.pruneNotification).toBe("off")
  })

  it.each([
    ["a missing comma", '{\n"debug": true\n"enabled": false}', "comma expected at line 3, column 1"],
    ["a list at the top", "[]", "the top level is a list"],
    ["a switch set both ways", '{"enabled":false,"Enabled":true}', "set twice"],
    ["UTF-16", Buffer.from("\uFEFF{}", "utf16le"), "save it as UTF-8"],
    ["too much nesting", "[".repeat(100_000), "limit of 16 levels"],
    ["too much text", " ".repeat(300_000), "limit of 256 kB"],
  ])("a file with %s stops new cuts, and other files apply", (_, content, cause) => {
    const { suspended, settings } = load({ [GLOBAL]: content, [PROJECT]: { debug: true } })
    expect(suspended).toContain(cause)
    expect(suspended).toContain(join(root, GLOBAL))
    expect(settings.debug).toBe(true)
  })

  it("a folder or a broken link in a file's place stops new cuts", () => {
    expect(load({ [`${PROJECT}/x`]: "" }).suspended).toContain("not a regular file")
    symlinkSync(join(root, "gone"), join(root, "project/.opencode/dcp.json"))
    expect(load().suspended).toContain("cannot be read")
  })

  it("keeps the good items of a list", () => {
    expect(loadOne({ protectedTools: ["a", 3, "b"] }).settings.protectedTools).toEqual(["a", "b"])
  })

  it("is found behind more mistakes than are shown", () => {
    const noise = Object.fromEntries(Array.from({ length: 60 }, (_, n) => [`zzzz${n}`, 1]))
    const { problems, suspended } = loadOne({ ...noise, protectedTools: 1 })
    expect(problems.slice(50)).toEqual(["and 11 more"])
    expect(suspended).toContain("protectedTools")
  })
})

it("yields valid settings whatever value any key has", () => {
  const path = fc.constantFrom(...fieldsUnder(fileSchema).map(([keys]) => keys))
  const prefix = fc.constantFrom([], ["agents", "plan"])
  fc.assert(
    fc.property(prefix, path, fc.jsonValue(), (above, keys, value) => {
      expect(settingsSchema.safeParse(load({}, nested([...above, ...keys], value)).settings).error).toBeUndefined()
    }),
    { seed: 1, numRuns: 1000 },
  )
})

describe("DCP's keys", () => {
  it.each([...DCP_KEYS].filter(([, key]) => key.idle).map(([name]) => name))(
    "%s is explained, and changes nothing",
    (key) => {
      expect(loadOne(nested(key.split("."), true))).toMatchObject({
        settings: DEFAULT_SETTINGS,
        problems: [],
        notes: [expect.stringContaining(`"${key}" has no meaning here`)],
      })
    },
  )

  it("translates a 1.x file", () => {
    const { settings, problems } = loadOne({
      $schema: "dcp.schema.json",
      protectedTools: ["ours"],
      tools: {
        settings: { nudgeEnabled: false, nudgeFrequency: 10, protectedTools: ["theirs"] },
        discard: { enabled: true },
        extract: { enabled: false, showDistillation: true },
      },
    })
    expect(problems).toEqual([])
    expect(settings).toEqual({
      ...DEFAULT_SETTINGS,
      protectedTools: ["theirs", "ours"],
      compress: { ...DEFAULT_SETTINGS.compress, reminders: false, nudgeFrequency: 10, showCompression: true },
    })
  })

  it("denies compress while discard and extract are both off, across layers", () => {
    const files = {
      [GLOBAL]: { tools: { discard: { enabled: false } } },
      [PROJECT]: { tools: { extract: { enabled: false } } },
    }
    expect(load(files).settings.compress.permission).toBe("deny")
    expect(load(files, { tools: { extract: { enabled: true } } }).settings.compress.permission).toBe("allow")
  })

  it("does not lift the user's own deny when a 1.x tool is turned back on", () => {
    const off = { enabled: false }
    const files = { [GLOBAL]: { compress: { permission: "deny" }, tools: { discard: off, extract: off } } }
    expect(load(files, { tools: { extract: { enabled: true } } }).settings.compress.permission).toBe("deny")
  })

  it("prefers our key to DCP's in one file", () => {
    const file = { compress: { nudgeFrequency: 2 }, tools: { settings: { nudgeFrequency: 9 } } }
    expect(loadOne(file).settings.compress.nudgeFrequency).toBe(2)
  })

  it("reads prompt overrides only when asked, the project's first and the configuration's before both", () => {
    const files = {
      "config/opencode/dcp-prompts/overrides/system.md": "global",
      "config/opencode/dcp-prompts/overrides/context-limit-nudge.md": "\uFEFFtidy\r\nup\r\n",
      "project/.opencode/dcp-prompts/overrides/system.md": "project",
      "project/.opencode/dcp-prompts/overrides/turn-nudge.md": "unused",
    }
    const experimental = { customPrompts: true }
    expect(load(files).settings.prompts).toEqual({})
    const config = load(files, { experimental })
    expect(config.settings.prompts).toEqual({ system: "project", reminder: "tidy\nup" })
    expect(config.notes).toEqual([expect.stringContaining("turn-nudge.md has no meaning")])
    expect(load(files, { experimental, prompts: { system: "mine" } }).settings.prompts.system).toBe("mine")
  })
})

describe("an agent's settings", () => {
  const file = {
    protectedTools: ["a"],
    strategies: { purgeErrors: { turns: 9 } },
    agents: { Plan: { protectedTools: ["b"], strategies: { purgeErrors: { enabled: false } } } },
  }

  it("override only what they name, and add to protections", () => {
    const { settings } = loadOne(file)
    expect(settingsFor(settings, "plan")).toMatchObject({
      protectedTools: ["a", "b"],
      strategies: { purgeErrors: { enabled: false, turns: 9 } },
    })
    expect(settings.protectedTools).toEqual(["a"])
  })

  it("are the same object each time, and the general ones for any other agent", () => {
    const { settings } = loadOne(file)
    expect(settingsFor(settings, "Plan")).toBe(settingsFor(settings, "plan"))
    for (const name of ["build", "constructor", undefined]) expect(settingsFor(settings, name)).toBe(settings)
  })
})

describe("limits", () => {
  it("are a count or a share of a known window", () => {
    expect([tokenLimit(5000, 0), tokenLimit("62.5 %", 200_000), tokenLimit("70%", 0)]).toEqual([
      5000,
      125_000,
      Infinity,
    ])
  })

  it("can be set for one model", () => {
    const { settings } = loadOne({ compress: { modelMaxLimits: { "Acme/Big-4.5": "10%" } } })
    expect(contextLimit(settings, "acme/BIG-4.5", 1000)).toBe(100)
    expect(contextLimit(settings, "acme/small", 1000)).toBe(700)
  })
})
