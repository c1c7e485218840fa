// The commands that change a session.
import { describe, expect, test } from "vitest"
import { answer, call, code, idle, read, shell, step, thinking, user } from "../../harness/core/builders.ts"
import { commandLine } from "../../harness/core/commands.ts"
import { compressTool } from "../../lib/tools/compress.ts"

/** A line from the middle of a file, which no marker quotes. */
const lineOf = (name) => code(name).split("\n")[40]
const reading = (name) => step(read(`${name}.ts`, code(name)))
const [A, B, C] = ["a", "b", "c"].map(lineOf)
const MANUAL = { manualMode: { enabled: true, automaticStrategies: false } }

/** Messages 2, 3 and 6 read a.ts, b.ts and c.ts, in two turns. */
async function twoTurns(setup = {}) {
  const line = commandLine(setup)
  await line.chat.play(
    user("One"),
    reading("a"),
    reading("b"),
    answer("Seen."),
    user("Two"),
    reading("c"),
    answer("Ok"),
  )
  const shown = async (...more) => {
    const text = await line.chat.after(user("Next"), ...more)
    return [A, B, C].map((each) => text.includes(each))
  }
  return { ...line, shown }
}

describe("sweep", () => {
  test("cuts the calls since the user's last message, which an answer to a command is not", async () => {
    const { chat, dcp, shown } = await twoTurns()
    await chat.play(user(""))
    expect(await dcp("sweep")).toMatch(/^Cut 1 call\./)
    chat.restart()
    expect(await shown()).toEqual([true, true, false])
  })

  test("with a number cuts the last n calls", async () => {
    const { dcp, shown } = await twoTurns({ options: MANUAL })
    await dcp("sweep 2")
    expect(await shown()).toEqual([true, false, false])
  })

  test("spares protected tools and files, and says which", async () => {
    const options = { protectedFilePatterns: ["a.ts"], commands: { protectedTools: ["bash"] } }
    const { chat, dcp } = commandLine({ options })
    await chat.play(user("Go"), reading("a"), step(shell("ls", code("b"))), reading("c"), answer("Ok"))
    expect(await dcp("sweep")).toMatch(/Cut 1 call.*#2 read a\.ts: .*protected.*#3 bash.*protected/s)
    const text = await chat.after(user("Next"))
    expect([A, B, C].map((each) => text.includes(each))).toEqual([true, true, false])
  })

  test("takes the reasoning of a step that it cuts whole", async () => {
    const { chat, dcp } = commandLine()
    await chat.play(user("Go"), reading("a"), thinking(code("thought"), reading("b")), answer("Ok"))
    await dcp("sweep")
    expect(await chat.after(user("Next"))).not.toContain(lineOf("thought"))
  })

  test("cuts nothing while the configuration may have lost a protection", async () => {
    const { dcp, shown } = await twoTurns({ options: { protectedTools: 5 } })
    expect(await dcp("sweep 3")).toMatch(/Nothing new can be cut.*protectedTools/)
    expect(await shown()).toEqual([true, true, true])
  })

  test.each(["0", "-1", "two", "1.5", "1e3"])("refuses the count %s", async (count) => {
    const { chat, dcp } = await twoTurns()
    expect(await dcp(`sweep ${count}`)).toContain("Expected a whole number")
    expect(await chat.cuts()).toEqual([])
  })
})

describe("restore", () => {
  test("brings a call back and keeps it until the next sweep", async () => {
    const { dcp, shown } = await twoTurns({ options: { schedule: "eager" } })
    await dcp("sweep 3")
    expect(await dcp("RESTORE  #2")).toContain("Brought back 1 call")
    expect(await shown(...idle(60))).toEqual([true, false, false])
    await dcp("sweep 100")
    expect(await shown()).toEqual([false, false, false])
  })

  test("ends at a sweep that cuts nothing, as its answer says", async () => {
    const { dcp, shown } = await twoTurns({ options: { schedule: "eager" } })
    await dcp("sweep 3")
    await dcp("restore 2")
    expect(await dcp("sweep 1")).toMatch(/^Nothing was cut.*may be cut again/s)
    expect(await shown(...idle(60))).toEqual([false, false, false])
  })

  test.each(["all", "ALL", "2-6", "2, 3 6"])("takes %s", async (argument) => {
    const { dcp, shown } = await twoTurns()
    await dcp("sweep 3")
    await dcp(`restore ${argument}`)
    expect(await shown()).toEqual([true, true, true])
  })

  test.each(["restore all", "off", "pin *.ts"])("%s leaves cut what would not fit, and says so", async (line) => {
    const { chat, dcp } = commandLine({ model: { window: 24_000, usable: 20_000 } })
    await chat.play(user("Go"), ...Array.from({ length: 40 }, (_, at) => reading(`f${at}`)), answer("Ok"))
    await dcp("sweep")
    expect(await dcp(line)).toMatch(/Brought back \d+ calls.*Still cut, since the window has no room/s)
    await chat.play(user("Next"), answer("Ok"))
    const { input, cacheRead, cacheWrite } = chat.history.at(-1).usage
    expect(input + cacheRead + cacheWrite).toBeLessThan(20_000)
  })

  test("says what is wrong with a reference", async () => {
    const { chat, dcp } = await twoTurns({ options: { tidy: false } })
    expect(await dcp("restore")).toContain("Name what to restore")
    expect(await dcp("restore 99")).toContain('Nothing here has the reference "99"')
    expect(await dcp("restore 2")).toContain("is not cut")
    expect(await dcp("restore 1")).toContain("names no tool call")
    chat.world.visibleFrom = 4
    expect(await dcp("restore 2")).toContain("/dcp show 2")
  })
})

describe("pin", () => {
  test.each(["2", "a.ts", "@A.ts", '"**/a.*"'])("%s brings a cut back and outlasts a sweep", async (pinned) => {
    const { dcp, shown } = await twoTurns()
    await dcp("sweep 3")
    expect(await dcp(`pin ${pinned}`)).toContain("Brought back 1 call")
    expect(await dcp("sweep 3")).toContain("pinned")
    expect(await shown()).toEqual([true, false, false])
    expect(await dcp(`unpin ${pinned}`)).toContain("Unpinned")
    await dcp("sweep 3")
    expect(await shown()).toEqual([false, false, false])
  })

  test("lists the pins, and a bare unpin removes them all", async () => {
    const { dcp } = await twoTurns()
    await dcp("pin 2")
    await dcp("pin src/**")
    expect(await dcp("pin")).toContain("Pinned: 2, src/**")
    expect(await dcp("unpin lib")).toContain("is not pinned")
    expect(await dcp("unpin")).toBe("Unpinned 2, src/**.")
    expect(await dcp("unpin")).toContain("Nothing is pinned")
  })
})

describe("switches", () => {
  test("off brings cuts back and stops pruning until on", async () => {
    const { dcp, shown } = await twoTurns({ options: { schedule: "eager" } })
    await dcp("sweep 3")
    await dcp("off")
    expect(await shown(reading("a"), ...idle(60))).toEqual([true, true, true])
    expect(await dcp("sweep")).toContain("/dcp on")
    await dcp("on")
    expect(await shown()).toEqual([false, false, false])
  })

  test("manual sets or toggles the mode for this session", async () => {
    const { chat, dcp } = await twoTurns({ options: MANUAL })
    expect(await dcp("manual")).toContain("is off")
    expect(await dcp("manual off")).toContain("is off")
    expect(await dcp("manual maybe")).toContain("takes on or off")
    expect(await dcp("Manual ON")).toContain("strategies stop too")
    chat.restart()
    expect(await dcp("doctor")).toContain("in manual mode")
  })

  test.each([true, false])("the mode changes only when the user changes it (manual: %s)", async (enabled) => {
    const { chat, dcp } = await twoTurns({ options: { manualMode: { enabled } } })
    expect(await dcp("compress")).toMatch(/^PROMPT/)
    const args = { refs: "2-3", summary: "Both are fine." }
    await chat.play(user("Compress"))
    const { text } = await chat.use(compressTool, args)
    expect(await chat.after(step(call("compress", args, text)), answer("Ok"))).not.toContain(A)
    for (const line of ["decompress 1", "sweep", "off", "on"]) await dcp(line)
    chat.restart()
    expect((await dcp("doctor")).includes("in manual mode")).toBe(enabled)
  })

  test.each(["sweep", "off", "pin 2", "compress"])("%s does nothing in a sub-agent", async (line) => {
    const { dcp } = await twoTurns({ host: { session: async () => ({ parentID: "ses_parent" }) } })
    expect(await dcp(line)).toContain("sub-agent, so nothing was pruned")
  })
})

describe("compressions", () => {
  test("compress prompts the model with the focus and the calls that it may name", async () => {
    const { dcp } = await twoTurns()
    expect(await dcp("compress The Parser")).toMatch(/^PROMPT .*Focus: The Parser.*#2 read a\.ts/s)
  })

  test("compress calls no model where the tool is denied or has nothing to do", async () => {
    const denied = await twoTurns({ host: { offers: async () => ["recall"] } })
    expect(await denied.dcp("compress")).toMatch(/^The compress tool is denied/)
    expect(await commandLine().dcp("compress")).toMatch(/^There are no tool calls/)
  })

  async function summarise(chat) {
    const args = { refs: "2-3", summary: "Both are fine." }
    const { text } = await chat.use(compressTool, args)
    await chat.play(user("Compress"), step(call("compress", args, text)), answer("Ok"))
  }

  test("recompress leaves a restored call, which only a sweep cuts again", async () => {
    const { chat, dcp, shown } = await twoTurns()
    await summarise(chat)
    await dcp("restore 2")
    expect(await dcp("recompress 1")).toContain("nothing to recompress")
    await dcp("decompress 1")
    chat.restart()
    expect(await dcp("recompress 1")).toMatch(/^Cut 1 call.*restored stays/s)
    expect(await shown()).toEqual([true, false, true])

    await dcp("restore 3")
    expect(await dcp("recompress 1")).toMatch(/^Nothing was cut.*restored stays/s)
    expect(await shown()).toEqual([true, true, true])
    await dcp("sweep 100")
    expect(await shown()).toEqual([false, false, false])
  })

  test("decompress and recompress list, undo and redo a summary", async () => {
    const { chat, dcp, shown } = await twoTurns()
    await summarise(chat)
    expect(await dcp("recompress")).toContain("nothing to recompress")
    expect(await dcp("decompress")).toContain("1. 2 calls: Both are fine.")
    expect(await dcp("decompress 2")).toContain("There is no compression 2")
    expect(await shown()).toEqual([false, false, true])

    await dcp("decompress 1")
    expect(await shown()).toEqual([true, true, true])
    expect(await dcp("recompress")).toContain("1. 2 calls")
    await dcp("recompress 1")
    expect(await shown()).toEqual([false, false, true])
  })
})
