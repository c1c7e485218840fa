// Tidying: what a result loses before it is first sent, and that it then keeps its form.
import { describe, expect, test } from "vitest"
import { answer, call, code, edit, failed, idle, read, shell, step, user, write } from "../../harness/core/builders.ts"
import { commandLine } from "../../harness/core/commands.ts"
import { conversation } from "../../harness/core/conversation.ts"
import { guardAgainstMarkers } from "../../lib/host/marker-guard.ts"
import { applyEdits } from "../../lib/host/v2/apply-edits.ts"
import { estimateSavings } from "../../lib/pruning/commit.ts"
import { pruneRequest } from "../../lib/pruning/prune.ts"

const FILE = code("file", 800)
const LOG = code("log", 500)
const COLOURED = "\x1b[32mpassed\x1b[0m \x1b[2mcart.test.ts\x1b[22m\n\x1b[1mDone\x1b[0m"
const PRETTY = '{\n  "id": 12345678901234567890,\n  "name": "two  spaces",\n  "tags": [\n    1,\n    2,\n    3\n  ]\n}'

const resultsOf = (request) =>
  request.flatMap(({ calls }) => calls.map(({ result }) => result.replace(/above \(\w+\)/g, "above")))

/** The results as they are sent after one step for each call. */
async function sent(calls, options = {}) {
  const chat = conversation({ options })
  await chat.play(user("Go"), ...calls.map((made) => step(made)))
  return resultsOf(await chat.request())
}

const last = async (...calls) => (await sent(calls)).at(-1)

describe("cleaning", () => {
  test("terminal output is sent as a terminal shows it", async () => {
    const output = `${COLOURED}\r\n10%\r50%\r100%\r\n${"warning: no licence field\n".repeat(30)}${"| wait\n/ wait\n".repeat(20)}end`
    expect((await last(shell("make 2>&1 | tail -n 200", output))).split("\n")).toEqual([
      "passed cart.test.ts",
      "Done",
      "100%",
      "warning: no licence field",
      "[shown above: the last line, 29 more times]",
      "| wait",
      "/ wait",
      "[shown above: the last 2 lines, 19 more times]",
      "end",
    ])
  })

  test.for([
    ["records", "Ann,Oslo,7\rAnn,Oslo,8\rBo,Rome,9"],
    ["segments", "MSH|LAB|1\rOBX|1|182\rOBX|2|97"],
    ["numbers", "12.5\r13.1\r14.8"],
    ["names", "part1.txt\rpart2.txt\rsrc\rsrc/lib"],
    ["an overdrawn message", "Error: the disk is 100% full\rok"],
  ])("a carriage return drops no %s", async ([, text]) => {
    expect(await last(shell("./export", `${COLOURED}\n${text}`))).toBe(`passed cart.test.ts\nDone\n${text}`)
  })

  test.for([
    [
      "Counting:  4% (1/25)  \rCounting: 100% (25/25)  \rCounting: 100% (25/25), done.",
      "Counting: 100% (25/25), done.",
    ],
    ["\r  0     0 --:--:--     0\r100  177k  0:00:01 2088M", "100  177k  0:00:01 2088M"],
    ["row 1 of 3\rrow 2 of 3\rrow 3 of 3\r", "row 3 of 3"],
    ["⠙\x1b[1G\x1b[0K⠹\x1b[1G\x1b[0Knpm notice", "npm notice"],
    ["\x1b[2K\x1b[Grow 1\x1b[2K\x1b[Grow 2", "row 2"],
    ["\x1b[Hready \x1b[9Gnow\x1b[2C", "ready now"],
    ["port\x1b[4C80\x1b[20G1\x1b(B\x1b[m", "port 80 1"],
  ])("%j is sent as %j", async ([text, shown]) => {
    expect(await last(shell("./sync", `${COLOURED}\n${text}`))).toBe(`passed cart.test.ts\nDone\n${shown}`)
  })

  test("a service's JSON and tables lose their padding, and no value changes", async () => {
    expect(await last(call("tracker_issue", { id: 1 }, PRETTY))).toBe(
      '{"id": 12345678901234567890,"name": "two  spaces","tags": [1,2,3]}',
    )
    const table = Array.from({ length: 12 }, (_, at) => `| ${`row ${at}`.padEnd(30)}| ${"a  b".padEnd(30)}|`).join("\n")
    expect(await last(shell("gh run list", table))).toContain("| row 3 | a  b |\n")
  })

  test.for([
    shell("cat data.json", PRETTY),
    shell("cd app && git show HEAD:a.txt", `${COLOURED}\r\n${"same line again\r\n".repeat(40)}`),
    shell("python3 print_config.py", PRETTY),
    shell("docker compose exec app cat package.json", PRETTY),
    shell("kubectl exec web -- /bin/cat config.json", PRETTY),
    ...["ssh web cat a.txt", "gh pr diff", "ls | xargs -n1 cat", `python3 -c "print(open('a.txt').read())"`].map(
      (command) => shell(command, "same line again\r\n".repeat(40)),
    ),
    ...["git log -3 --stat -p", "git --no-pager -C app show HEAD:a.txt", "zcat a.gz", "sort a.csv"].map((command) =>
      shell(command, "same line again\r\n".repeat(40)),
    ),
    call("github_get_file_contents", { repo: "a" }, PRETTY),
    failed(shell("make"), COLOURED),
    call("task", { prompt: "Look" }, COLOURED),
    read("AGENTS.md", FILE),
  ])("files, errors, reports and instructions stay as they are: $tool $args", async (made) => {
    expect(await last(made)).toBe(made.result)
  })

  test("instructions that ride on a read stay whole, however often they come", async () => {
    const rider = `\n\n<system-reminder>\nInstructions from: AGENTS.md\n${LOG}\n</system-reminder>`
    const made = { ...read("a.ts", FILE), result: read("a.ts", FILE).result + rider }
    const again = await last(made, made)
    expect(again).toContain("[shown above")
    expect(again.endsWith(rider)).toBe(true)
  })

  test("a todo list is not echoed, unless the host changed it", async () => {
    const todos = [{ content: "Ship the fix to the discount", status: "pending", priority: "high" }]
    expect(await last(call("todowrite", { todos }, JSON.stringify(todos, null, 2)))).toBe(
      "The list is saved as you sent it.",
    )
    const changed = JSON.stringify([{ ...todos[0], id: 7 }], null, 2)
    expect(await last(call("todowrite", { todos }, changed))).toBe(changed)
  })

  test("a read numbers every tenth line, its ends, and lines that would look numbered", async () => {
    const lines = code("a", 400).split("\n").with(4, "  404: 'Not found',")
    const shown = (await last(read("a.ts", lines.join("\n"), { from: 7 }))).split("\n").slice(3, -3)
    const numbers = [7, 10, 11, 20, 30, 37]
    expect(shown).toEqual(lines.map((line, at) => (numbers.includes(at + 7) ? `${at + 7}: ${line}` : line)))
  })
})

describe("pointers", () => {
  test("a file read again shows what changed, with the lines around it", async () => {
    const long = code("file", 1600)
    const changed = long.replace("compute(60)", "compute(60)\nadded()")
    expect((await last(read("a.ts", long), edit("a.ts"), read("a.ts", changed))).split("\n").slice(3, -3)).toEqual([
      "1: export const valuefilex0 = compute(0)",
      "[shown above: lines 2-59, same as in your previous read of this file]",
      "60: export const valuefilex59 = compute(59)",
      "export const valuefilex60 = compute(60)",
      "added()",
      "export const valuefilex61 = compute(61)",
      "64: export const valuefilex62 = compute(62)",
      "[shown above: lines 65-125, same as lines 64-124 of your previous read of this file]",
    ])
  })

  test("a read points to what the model wrote, and never to another file", async () => {
    const patchText = `*** Begin Patch\n*** Add File: a.ts\n${FILE.replace(/^/gm, "+")}\n*** End Patch`
    expect(await last(write("a.ts", FILE), read("a.ts", FILE))).toContain("text of your previous write of this file")
    expect(await last(call("apply_patch", { patchText }), read("a.ts", FILE))).toContain("previous apply_patch")
    const spaced = call("apply_patch", { patchText: `\n${patchText}` })
    expect(await last(spaced, read("a.ts", FILE))).toContain("previous apply_patch")
    expect(await last(read("b.ts", FILE), read("a.ts", FILE))).not.toContain("[shown")
  })

  test("a pointer leads past other pointers, to the text itself", async () => {
    const run = (time) => shell("npm test", `${LOG}\n${time} ms`)
    expect(await last(run(1), edit("a.ts"), run(2), edit("a.ts"), run(3))).toBe(
      "export const valuelogx0 = compute(0)\n[shown above: 37 lines, same as at this place in your bash call with the same input (2 such calls back)]\nexport const valuelogx38 = compute(38)\n3 ms",
    )
  })

  test("a pointer leaves no part of a secret that a later plugin's mask would miss", async () => {
    const secret = "s3cr3t".repeat(10)
    const outputs = [`TOKEN=${secret}\n${LOG}\nPASSWORD=${secret}`, `TOKEN=${secret} ${"and more ".repeat(200)}`]
    for (const output of outputs) {
      const again = await last(shell(`./login --password=${secret}`, output), shell("env", output))
      expect(again).toContain("[shown above")
      expect(again.replaceAll(secret, "")).not.toMatch(/s3c|r3t/)
    }
  })

  test("calls that a pointer would name alike are counted", async () => {
    const script = (name, output) => shell(`python3 - <<EOF\nprint(${name})\nEOF`, output)
    expect(await last(script("a", LOG), script("b", "other"), shell("make", LOG))).toContain(
      "your bash call `python3 - <<EOF…` (2 such calls back)",
    )
  })

  test.for([
    ["asks again", [read("a.ts", FILE), read("a.ts", FILE), read("a.ts", FILE)]],
    ["asks again through the shell", [read("a.ts", FILE), read("a.ts", FILE), shell("cat a.ts", FILE)]],
    ["runs a command again", [1, 2, 3].map((time) => call("bash", { command: "make", timeout: time }, FILE))],
    ["has just failed to edit", [read("a.ts", FILE), failed(edit("a.ts"), "No match"), read("a.ts", FILE)]],
    ["saw it long ago", [read("a.ts", FILE), call("skill", {}, code("long", 70_000)), read("a.ts", FILE)]],
  ])("a model that %s gets the whole text", async ([, calls]) => {
    const results = await sent(calls, { strategies: { deduplication: { enabled: false } } })
    expect(results.at(-1)).toContain("valuefilex33 =")
  })

  test("the text comes back when its target is cut, and the saving of that cut allows for it", async () => {
    const chat = conversation()
    await chat.after(user("Go"), step(shell("a", LOG)), step(shell("b", LOG)), answer("Ok"))
    const savings = (count) =>
      chat.engine.withView(chat.id, ({ input }) => {
        const going = input.transcript.calls.slice(0, count)
        const proposals = going.map((made) => ({ call: made, step: made.step, cause: made.step, reason: "discard" }))
        return estimateSavings(input, proposals).map(({ tokens }) => tokens)
      })
    const [[alone], [first, second]] = [await savings(1), await savings(2)]
    expect(Math.max(alone, second)).toBeLessThan(80)
    expect(first).toBeGreaterThan(350)

    await chat.engine.withView(chat.id, ({ input: { state }, change }) => {
      const cut = { ref: "2", reason: "discard", cause: 3, tokens: 0, commit: 1 }
      change({ ...state, cuts: new Map([["2", cut]]), commits: 1, edited: true })
    })
    expect(resultsOf(await chat.request())).toEqual([expect.stringContaining("[pruned"), LOG])
  })

  test("a write that copies one is refused", async () => {
    const chat = conversation()
    const pointer = /\[shown.*/.exec(await chat.after(user("Go"), step(shell("a", LOG)), step(shell("b", LOG))))[0]
    const writing = (content) => guardAgainstMarkers(chat.engine, chat.id, "write", { content })
    await expect(writing(`a\n${pointer}`)).rejects.toThrow("Nothing was written")
    const command = `cat > a.txt <<EOF\n${pointer}\nEOF`
    await expect(guardAgainstMarkers(chat.engine, chat.id, "bash", { command })).rejects.toThrow("Nothing was written")
    await expect(writing("[shown above (abc): lines 1-2]")).resolves.toBeUndefined()
  })
})

describe("switches", () => {
  async function tidied(setup = {}) {
    const { chat, dcp } = commandLine({ ...setup, model: { reasoning: "bound", ...setup.model } })
    await chat.play(user("Go"), { ...step(shell("make", COLOURED)), reasoning: "Hm." }, answer("Ok"))
    const next = async () => {
      await chat.play(answer("Ok"), user("More"), step(shell(`make ${chat.history.length}`, COLOURED)))
      return resultsOf(await chat.request()).map((result) => (result === COLOURED ? "original" : "tidied"))
    }
    return { chat, dcp, next }
  }

  test.for([{ tidy: false }, { protectedTools: ["bash"] }, { agents: { build: { tidy: false } } }])(
    "%j spares a result",
    async (options) => {
      expect(await sent([shell("make", COLOURED)], options)).toEqual([COLOURED])
    },
  )

  test("results that were sent before the plugin ran stay as they were, across restarts too", async () => {
    const chat = conversation()
    chat.history.push(user("Go"), { ...step(shell("old", COLOURED)), time: 1 }, { ...answer("Ok"), time: 2 })
    await chat.after(user("More"), step(shell("new", COLOURED)))
    chat.restart()
    expect(resultsOf(await chat.request())).toEqual([COLOURED, "passed cart.test.ts\nDone"])
    expect(chat.rewrites()).toBe(0)
  })

  test("manual mode spares new results and leaves the old ones", async () => {
    const { chat, dcp, next } = await tidied({ options: { manualMode: { automaticStrategies: false } } })
    await dcp("manual on")
    await next()
    await dcp("manual off")
    expect(await next()).toEqual(["tidied", "original", "tidied"])
    expect(chat.rewrites()).toBe(0)
  })

  test.for(["off", "restore 2", "restore all", "pin 2"])(
    "/dcp %s brings the original back, as an edit",
    async (typed) => {
      const { chat, dcp, next } = await tidied()
      expect(await dcp(typed)).toContain("the original text of 1 result")
      await chat.request()
      await dcp("on")
      await dcp("unpin")
      expect(await next()).toEqual(["original", "tidied"])
      expect(chat.requests.at(-1)[1].reasoning).toBeUndefined()
      expect(chat.rewrites()).toBe(1)
    },
  )

  test("an agent that does not tidy gets originals, as an edit", async () => {
    const { chat, next } = await tidied({ options: { agents: { plan: { tidy: false } } } })
    chat.world.agent = "plan"
    expect(await next()).toEqual(["original", "original"])
    expect(chat.requests.at(-1)[1].reasoning).toBeUndefined()
  })

  test("no more originals come back than fit the window", async () => {
    const { chat, dcp } = await tidied({ model: { window: 24_000, usable: 20_000 } })
    const noisy = (name) => step(shell(name, `${name} is waiting for the lock\n`.repeat(500)))
    await chat.play(user("More"), ...["a", "b", "c", "d", "e"].map(noisy), answer("Ok"))
    await dcp("off")
    const lengths = resultsOf(await chat.request()).map((result) => result.length > 1000)
    expect([lengths[1], lengths.at(-1)]).toEqual([false, true])
  })

  test("stats count it apart, and once", async () => {
    const { chat, dcp } = await tidied()
    const line = async () => /Tokens tidied.*/.exec(await dcp("stats"))[0]
    const first = await line()
    await chat.after(user("More"), ...idle(2))
    expect(Number(/\d+/.exec(await line()))).toBeLessThan(1.5 * Number(/\d+/.exec(first)))
  })
})

test("on OpenCode 2 a tidied result keeps its media and suffix, and yields to another plugin's change", () => {
  const image = { type: "file", mime: "image/png", uri: "data:" }
  const change = { tidied: { original: "long", text: "short", saved: 1 }, suffix: "note" }
  const resultFor = (text) => {
    const result = { type: "content", value: [{ type: "text", text }, image] }
    const messages = [
      { id: "step", role: "assistant", content: [{ type: "tool-call", id: "a" }] },
      { role: "tool", content: [{ type: "tool-result", id: "a", result }] },
    ]
    return applyEdits(messages, new Map([["step", { dropReasoning: false, calls: [change] }]]))[1].content[0].result
      .value
  }
  expect(resultFor("long")).toEqual([{ type: "text", text: "short" }, image, { type: "text", text: "\n\nnote" }])
  expect(resultFor("redacted")[0].text).toBe("redacted")
})

test.for(["tidied result", "digest"])(
  "a report from the stored history puts no masked secret into a %s",
  async (kind) => {
    const chat = conversation({ options: { schedule: "eager" } })
    await chat.play(user("Go"), step(shell("env", `${COLOURED}\nPASSWORD=hunter2`)))
    await chat.after(...(kind === "digest" ? [step(shell("make")), ...idle(8)] : []))
    chat.restart()
    await chat.engine.withView(chat.id, ({ input }) => pruneRequest(input))
    const messages = JSON.parse(JSON.stringify(chat.history).replace("hunter2", "*******"))
    const request = { purpose: "step", sessionID: chat.id, messages, agent: "build", model: chat.world.model.id }
    const { edits } = await chat.engine.prune(request)
    expect(JSON.stringify(edits)).not.toContain("hunter2")
    expect(JSON.stringify(edits)).toContain("PASSWORD=*******")
  },
)
