// The host's client fails or hangs, or our own code throws: the turn goes on, and nothing comes back.

import { Socket } from "node:net"
import { describe, expect, onTestFinished, test, vi } from "vitest"
import { shell, step, user } from "../../harness/core/builders.ts"
import { conversation } from "../../harness/core/conversation.ts"
import { openSession } from "../../harness/hooks/session.ts"
import { commands, logOf, started } from "../../harness/hooks/setup.ts"
import { isExtension, textOfWire } from "../../harness/hooks/wire.ts"
import { LOOKUP_MS, once } from "../../lib/common/async.ts"
import { authorizer } from "../../lib/host/permissions.ts"
import * as pruning from "../../lib/pruning/prune.ts"
import { recallTool } from "../../lib/tools/recall.ts"

function fakeTimers() {
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] })
  onTestFinished(() => void vi.useRealTimers())
}

/** The outcome of `work`, or "waiting", after so much simulated time. */
async function after<Result>(milliseconds: number, work: Promise<Result>) {
  const outcome = work.catch((error: Error) => error)
  await vi.advanceTimersByTimeAsync(milliseconds)
  return Promise.race([outcome, new Promise((resolve) => setImmediate(resolve, "waiting"))])
}

describe.each(["fails", "throws"] as const)("a client that %s", (outage) => {
  test("leaves the cuts as they were, makes no new ones, and is logged", async () => {
    const { host, session } = await started()
    const last = await session.play(...commands(10))
    await host.restart()
    host.outage = () => outage
    const next = await session.play(...commands(8, "more"))
    expect(isExtension(last.wire, next.wire)).toBe(true)
    expect(next.system).toBe(last.system)
    expect(logOf(host)).toContain("could not look up session ses_main")

    host.outage = () => undefined
    expect(textOfWire((await session.request()).wire)).not.toContain("valuemakemore0x9 ")
  })

  test("does not reword the markers of an agent without recall", async () => {
    const { host, session } = await started()
    session.agent = "forgetful"
    session.say("Go on.")
    const last = await session.play([shell("ls")], [shell("ls")], ...commands(1))
    expect(textOfWire(last.wire)).toContain("[pruned")
    await host.restart()
    host.outage = () => outage
    expect(await session.request()).toMatchObject({ wire: last.wire, system: last.system })
  })

  test("makes a tool fail, not the turn", async () => {
    const { host, session } = await started()
    await session.play(...commands(10))
    host.outage = () => outage
    await expect(session.use("recall", { ref: "2" })).rejects.toThrow()
    await expect(session.use("compress", { refs: "8-9" })).rejects.toThrow()
    await session.idle()
    await host.call("tool.execute.before", { tool: "write", sessionID: session.id }, { args: { content: "text" } })
  })
})

test("a recall while a fork cannot be looked up does not cost it its parent's cuts", async () => {
  let down = false
  const chat = conversation({
    host: {
      session: async (id) =>
        down ? Promise.reject(new Error("down")) : { forkedFrom: id === "fork" ? "ses_test" : undefined },
    },
    options: { schedule: "eager" },
  })
  await chat.play(user("Go"), ...Array.from({ length: 10 }, (_, at) => step(shell(`make ${at}`))))
  const cuts = await chat.cuts()
  expect(cuts).not.toEqual([])
  chat.id = "fork"
  down = true
  await chat.use(recallTool, { ref: "2" })
  down = false
  expect(await chat.cuts()).toEqual(cuts)
})

describe("a client that hangs", () => {
  test("holds up one step, and not those that follow", async () => {
    const { host, session } = await started()
    const last = await session.play(...commands(10))
    await host.restart()
    host.outage = () => "hangs"
    fakeTimers()
    expect(await after(4 * LOOKUP_MS, session.request())).toMatchObject({ wire: last.wire })
    expect(await after(LOOKUP_MS / 5, session.request())).toMatchObject({ wire: last.wire })
  })

  test("makes a tool give up, naming the cause", async () => {
    const { host, session } = await started()
    await session.play(...commands(10))
    host.outage = () => "hangs"
    fakeTimers()
    expect(`${await after(60_000, session.use("recall", { ref: "2" }))}`).toContain("reading the history took over")
  })

  test("is believed when it answers late", async () => {
    fakeTimers()
    const slowly = () =>
      new Promise<{ parentID: string }>((resolve) => setTimeout(resolve, 2 * LOOKUP_MS, { parentID: "p" }))
    const { engine } = conversation({ host: { session: slowly } })
    expect(await after(LOOKUP_MS, engine.isSubAgent("child"))).toBeUndefined()
    await vi.advanceTimersByTimeAsync(LOOKUP_MS)
    expect(await after(0, engine.isSubAgent("child"))).toBe(true)
  })

  test("is waited for once where it is always slow, and its late answer is kept", async () => {
    fakeTimers()
    const agents = once("listing", () => new Promise((resolve) => setTimeout(resolve, 2 * LOOKUP_MS, ["build"])))
    expect(`${await after(LOOKUP_MS, agents())}`).toContain("listing took over")
    await vi.advanceTimersByTimeAsync(LOOKUP_MS)
    expect(await after(0, agents())).toEqual(["build"])
  })

  test.each(["before", "after"])("on a permission prompt does not outlast an abort %s it", async (when) => {
    const turn = new AbortController()
    if (when === "before") turn.abort()
    const asked = authorizer(recallTool, turn.signal, () => new Promise(() => {}))()
    turn.abort()
    await expect(asked).rejects.toThrow("aborted")
  })

  test("about one session does not hold up another", async () => {
    const { host, session } = await started()
    host.outage = (id) => (id === "ses_stuck" ? "hangs" : undefined)
    fakeTimers()
    const stuck = openSession(host, "ses_stuck")
    stuck.say("Hello?")
    const waiting = stuck.request()
    expect(textOfWire((await session.play(...commands(10))).wire)).toContain("[pruned")
    expect(await after(0, waiting)).toBe("waiting")
    expect(textOfWire((await after(4 * LOOKUP_MS, waiting)).wire)).toContain("Hello?")
  })
})

test("an error of ours sends the request as last committed, and is logged", async () => {
  const { host, session } = await started()
  const last = await session.play(...commands(10))
  const broken = vi.spyOn(pruning, "pruneRequest").mockImplementation(() => {
    throw new Error("a bug")
  })
  onTestFinished(() => broken.mockRestore())
  expect(isExtension(last.wire, (await session.play(...commands(3, "more"))).wire)).toBe(true)
  expect(logOf(host)).toMatch(/ERROR engine: the request goes on as last committed: Error: a bug/)
})

test("no network connection is opened", async () => {
  const refuse = () => {
    throw new Error("no network")
  }
  const spies = [
    vi.spyOn(Socket.prototype, "connect").mockImplementation(refuse),
    vi.spyOn(globalThis, "fetch").mockImplementation(refuse),
  ]
  onTestFinished(() => void vi.restoreAllMocks())
  const { session } = await started()
  await session.play(...commands(10))
  await session.use("recall", { query: "compute" })
  for (const command of ["stats", "doctor", "forecast", "sweep"]) expect(await session.command(command)).not.toBe("")
  await session.compact(2)
  for (const spy of spies) expect(spy).not.toHaveBeenCalled()
})
