// What the user is shown of a request: `/dcp preview`, and the notice of a commit.
import { expect, test } from "vitest"
import { answer, code, idle, read, shell, step, thinking, user } from "../../harness/core/builders.ts"
import { commandLine } from "../../harness/core/commands.ts"

const twice = [user("Look at a.ts"), step(read("a.ts")), step(read("a.ts"))]

test("the outline has a row for all that is sent, and a marker that is about to be made, word for word", async () => {
  const { chat, dcp } = commandLine({ options: { schedule: "eager" } })
  await chat.play(...twice)
  const text = await dcp("preview")
  expect(await chat.cuts()).toEqual([])

  const marker = (await chat.request())[1].calls[0].result
  expect(marker).toContain("[pruned")
  expect(text).toContain(marker.replace(/^/gm, "│ "))
  expect(text).toContain(`│ ${await chat.engine.note(chat.id)}`)
  expect(text).toMatch(
    /cuts that will be made.*#1 user: Look at a\.ts\n.*#2 read a\.ts\n│.*#3 read a\.ts \(tidied from 1\.\dk\)$/s,
  )
})

test("a step is printed whole as it is sent, and one that is left out says so", async () => {
  const { chat, dcp } = commandLine()
  const coloured = code("build").replace(/^.+$/gm, "\x1b[32m$&\x1b[0m")
  await chat.play(user("Go"), step(shell("a")), step(shell("b")), answer("Ok"))
  await dcp("sweep")
  await chat.play(user("Build"), thinking("Why I build.", step(shell("make", coloured))))

  const { result } = (await chat.request()).at(-1).calls[0]
  const printed = result.replaceAll("\x1b", "\\u001b")
  expect(await dcp("preview 6")).toContain(`Why I build.\n\nCall of bash:\ncommand: make\n\nResult:\n${printed}`)
  expect(await dcp("preview 3")).toBe("#3 is not sent. /dcp show 3 prints it as it was.")
  expect(await dcp("preview 99")).toContain("Nothing here has the reference")
})

test("a long outline comes in pages, and an empty session says so", async () => {
  const { chat, dcp } = commandLine()
  expect(await dcp("preview")).toContain("no messages yet")
  await dcp("off")
  chat.history.push(...[user("Go"), ...idle(500)].map((message, time) => ({ ...message, time })))
  expect(await dcp("preview")).toMatch(/Page 1 of \d\. \/dcp preview page 2 goes on\.$/)
  expect(await dcp("preview page 2")).toMatch(/#4\d\d .*Page 2 of/s)
})

test("a notice says what went, what is left and where to look", async () => {
  const { chat } = commandLine({ options: { schedule: "eager" } })
  await chat.after(...twice)
  expect(chat.notices[0].text).toMatch(
    /^Pruned [\d.k]+ tokens from 1 old tool call\. The context is now [\d.k]+ tokens\. \/dcp log lists what was cut\.$/,
  )
})
