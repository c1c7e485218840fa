// `npm run forecast` on exported sessions: its arguments, files as people save them, prices, and the page.

import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs"
import { tmpdir } from "node:os"
import { dirname, join } from "node:path"
import { gzipSync } from "node:zlib"
import { describe, expect, onTestFinished, test } from "vitest"
import { code } from "../../harness/core/builders.ts"
import { impliedTiers } from "../../lib/billing/implied-prices.ts"
import { runForecast } from "../../lib/forecast/cli.ts"
import { storedHistory } from "../../lib/host/offline/history.ts"
import { VERSION_1 } from "../../lib/host/v1/offline.ts"
import { VERSION_2 } from "../../lib/host/v2/offline.ts"

const START = Date.parse("2026-06-01T12:00")
const DAY = 86_400_000
const SECRET = "the-conversation-itself"

/** An export of OpenCode 1, of a session that ran `steps` commands at $2 for input, $0.05 cached and $9 for output. */
function exported({ id = "ses_1", steps = 3, model = "acme/coder", paid = true, start = START, ...info } = {}) {
  const [providerID, modelID] = model.split("/")
  const replies = Array.from({ length: steps }, (_, at) => {
    const tokens = {
      input: at ? 3000 : 9000,
      output: 40 + at * (at % 3),
      cache: { read: at && 6000 + 3000 * at, write: 0 },
    }
    const cost = paid ? (2 * tokens.input + 0.05 * tokens.cache.read + 9 * tokens.output) / 1e6 : 0
    const state = { status: "completed", input: { command: `job ${at}` }, output: `${SECRET}\n${code(at, 3000)}` }
    return {
      info: {
        id: `msg_${at}`,
        role: "assistant",
        providerID,
        modelID,
        tokens,
        cost,
        time: { created: start + 1000 * (at + 1) },
      },
      parts: [{ type: "tool", tool: "bash", callID: `call_${at}`, state }],
    }
  })
  const prompt = {
    info: { id: "msg", role: "user", time: { created: start } },
    parts: [{ type: "text", text: SECRET }],
  }
  const header = { id, title: "Fix the café", directory: "/work/shop", time: { created: start }, ...info }
  return JSON.stringify({ info: header, messages: [prompt, ...replies] }, null, 2)
}

/** A home that holds these files, in which the command can be run. */
function homeWith(files = {}, env = {}) {
  const home = mkdtempSync(join(tmpdir(), "secateur-"))
  onTestFinished(() => rmSync(home, { recursive: true }))
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(home, name)), { recursive: true })
    writeFileSync(join(home, name), content)
  }
  async function run(...args) {
    const printed = { out: "", err: "" }
    const stream = (name) => ({
      write(text) {
        printed[name] += text
      },
    })
    const terminal = { env: { HOME: home, INIT_CWD: home, ...env }, stdout: stream("out"), stderr: stream("err") }
    const status = await runForecast(args, storedHistory([VERSION_2, VERSION_1], terminal.env), terminal)
    return { status, ...printed }
  }
  return { home, run, json: async (...args) => JSON.parse((await run("--json", ...args)).out) }
}

describe("exports", () => {
  const text = exported()
  const utf16 = Buffer.from(`\ufeffExporting session: ses_1\r\n${text.replaceAll("\n", "\r\n")}\r\n`, "utf16le")

  test.each([
    ["gzipped", gzipSync(text)],
    ["between lines of a shell", `Exporting session: ses_1\n${text}\n~/shop $ `],
    ["with a byte order mark", `\ufeff${text}`],
    ["in UTF-16", utf16],
    ["in UTF-16, gzipped", gzipSync(utf16)],
  ])("are read %s", async (_, content) => {
    const { json } = homeWith({ "plain.json": text, saved: content })
    const expected = await json("plain.json")
    expect(expected.rows).toMatchObject([{ title: "Fix the café", project: "/work/shop", plain: { requests: 3 } }])
    expect(await json("saved")).toEqual(expected)
  })

  test("that cannot be read are named, and the rest go on", async () => {
    const { run } = homeWith({
      "in/good.json": text,
      "in/again.json.gz": gzipSync(text),
      "in/deep/child.json": exported({ id: "ses_2", parentID: "ses_1" }),
      "in/cut.json": text.slice(0, 5000),
      "in/package.json": '{ "name": "shop" }',
      "in/quoted.json": exported({ id: "ses_3" }).replace('"input": 9000', '"input": "9000"'),
      "in/seconds.json": exported({ id: "ses_4" }).replace(/("created": \d{10})\d{3}/g, "$1"),
      "in/notes.md": "Not named, so not read.",
      "other/notes.md": "",
    })
    const { status, out, err } = await run("in", "other", "gone.json")
    expect(status).toBe(0)
    expect(out).toMatch(/1 session and 3 requests.*Sub-agents, .* in 1 session/s)
    expect(err.split("\n").filter((line) => line.startsWith("!"))).toEqual([
      expect.stringMatching(/cut\.json: it is not a whole export/),
      expect.stringMatching(/package\.json: it is not a session/),
      expect.stringMatching(/quoted\.json: it has token counts that are not numbers/),
      expect.stringMatching(/seconds\.json: its times are in seconds/),
      expect.stringMatching(/other: the folder holds no/),
      expect.stringMatching(/gone\.json: there is no such file/),
    ])
  })
})

test.each([
  [[], /There is no OpenCode history in .*opencode/],
  [["a.json", "--since", "2026-07-01"], /no session with a request to replay since 2026-07-01/],
  [["a.json", "--since", "01/02/2026"], /--since takes a date such as/],
  [["a.json", "--since", "2026-02-30"], /--since takes a date such as/],
  [
    ["a.json", "--model", "claude-opos-5-5"],
    /No model is called "claude-opos-5-5". The nearest name is claude-opus-5-5/,
  ],
  [["a.json", "--config", "gone.jsonc"], /gone\.jsonc: .*cannot be read/],
  [["a.json", "--config", "bad.jsonc"], /bad\.jsonc: .*schedule/],
  [["--html", "a.json"], /--html takes the name of a page/],
  [["--modle", "x"], /Unknown option '--modle'.*Usage/s],
])("%j is refused with its cause", async (args, cause) => {
  const { run } = homeWith({ "a.json": exported(), "bad.jsonc": '{ "schedule": "soon" }' })
  expect(await run(...args)).toEqual({ status: 1, out: "", err: expect.stringMatching(cause) })
})

test("an option that npm took for itself is not silently dropped", async () => {
  const { run } = homeWith({ "a.json": exported() }, { npm_config_model: "gpt-5.4" })
  expect((await run("a.json")).err).toContain("npm run forecast -- --model")
})

test("--since counts later requests only", async () => {
  const recent = exported({ id: "ses_2", steps: 5, start: Date.now() - 2 * DAY })
  const { json } = homeWith({ "in/old.json": exported(), "in/new.json": recent })
  expect((await json("in", "--since", "3d")).rows).toMatchObject([{ plain: { requests: 5 } }])
  expect((await json("in", "--since", "2026-06-01")).sessions).toBe(2)
})

test("--config wins over the user's own settings", async () => {
  const { json, run } = homeWith({
    "a.json": exported({ steps: 60 }),
    ".config/opencode/dcp.jsonc": '{ "enabled": false }',
    "on.jsonc": '// Try it.\n{ "enabled": true, "schedule": "eager" }',
  })
  const sent = async (...args) =>
    (await json("a.json", ...args)).rows.map(({ plain, pruned }) => pruned.sent / plain.sent)
  expect(await sent()).toEqual([1])
  expect((await run("a.json")).err).toMatch(/Using the settings in .*dcp\.jsonc/)
  expect((await sent("--config", "on.jsonc"))[0]).toBeLessThan(0.9)
})

describe("prices", () => {
  const listing = (input) => ({ acme: { models: { coder: { cost: { input, output: 0, cache_read: input } } } } })
  const pricePerMillion = async (files, ...args) => {
    const [{ plain, currency }] = (await homeWith({ "a.json": exported(), ...files }).json("a.json", ...args)).rows
    return currency === "money" ? Math.round((1e6 * plain.cost) / plain.sent) : currency
  }
  const cached = { ".cache/opencode/models.json": JSON.stringify(listing(50)) }
  const configured = { ".config/opencode/opencode.jsonc": `// Mine\n${JSON.stringify({ provider: listing(70) })}` }

  test("come from opencode.json, and failing that from the cached catalogue", async () => {
    expect(await pricePerMillion(cached)).toBe(50)
    expect(await pricePerMillion({ ...cached, ...configured })).toBe(70)
    expect(await pricePerMillion({ ...configured, "a.json": exported({ model: "x/y" }) }, "--model", " Coder")).toBe(70)
  })

  test("in the models setting win, and make a model known that nothing lists", async () => {
    const prices = { input: 90, output: 0, cacheRead: 90 }
    const set = { ".config/opencode/dcp.jsonc": JSON.stringify({ models: { "acme/*": { prices } } }) }
    expect(await pricePerMillion({ ...configured, ...set, "a.json": exported({ paid: false }) })).toBe(90)
    expect(await pricePerMillion(set, "--model", "acme/next")).toBe(90)
  })

  test("are those of a subscription where nothing was charged, whatever the catalogue lists", async () => {
    expect(await pricePerMillion({ ...cached, "a.json": exported({ paid: false }) })).toBe("quota")
    expect(await pricePerMillion({ "a.json": exported({ paid: false, model: "ollama/qwen" }) })).toBe("time")
  })

  test("are otherwise those that the recorded costs imply", async () => {
    const text = exported({ steps: 20 })
    const { charges } = VERSION_1.readExport(JSON.parse(text))
    const [tier] = impliedTiers(charges)
    expect([tier.input / 2, tier.cacheRead / 0.05, tier.output / 9]).toEqual(Array(3).fill(expect.closeTo(1, 1)))
    const [{ plain }] = (await homeWith({ "a.json": text }).json("a.json")).rows
    expect(plain.cost / charges.reduce((total, { dollars }) => total + dollars, 0)).toBeCloseTo(1, 1)
  })

  test.each([
    ["deepseek-v4.1-flash", "opencode/deepseek-v4.1-flash"],
    ["claude-opus-5.5", "anthropic/claude-opus-5-5"],
    ["GPT-6.2-sol", "openai/gpt-6.2-sol"],
    ["opencode/claude-sonnet-4-6", "opencode/claude-sonnet-4-6"],
  ])("are known for --model %s with no catalogue in the home", async (typed, model) => {
    const { json } = homeWith({ "a.json": exported({ paid: false }) })
    expect((await json("a.json", "--model", typed)).rows).toMatchObject([{ model, currency: "money" }])
  })
})

test("the page stands alone, and holds titles and paths as text and nothing else of a session", async () => {
  const title = '</h3><script>alert("x")</script>\x1b[2J'
  const { home, run } = homeWith({
    "a.json": exported({ steps: 30, title, directory: "/home/someone/code/<img src=x>" }),
  })
  expect((await run("a.json", "--html", "page.html")).out).not.toContain("\x1b")
  const page = readFileSync(join(home, "page.html"), "utf8")
  expect(page).toContain("&#60;script&#62;alert(&#34;x&#34;)")
  expect(page).toContain(">code/&#60;img src=x&#62;<")
  expect(page).toContain("System prompt and tool list")
  expect(page.match(/<polyline points="(?:\d+,[\d.]+ ?){30}"/g)).toHaveLength(2)
  expect(page).not.toMatch(new RegExp(`<script|<img|https?:|url\\(|NaN|undefined|${SECRET}|job 1`))
})
