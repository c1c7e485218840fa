// `/dcp search`: the search that the model has through `recall`, for the user alone.

import { oneLine, printable } from "../common/escape.ts"
import { hiddenPassages, searchPassages } from "../tools/search.ts"
import { splitPage } from "./arguments.ts"
import type { Command } from "./command.ts"

export const search: Command = {
  name: "search",
  takes: "<words>",
  summary: "find text in what was cut",
  async run({ engine, sessionID, argument }) {
    const { subject: query, page } = splitPage(argument)
    if (!query) return "Name what to look for: a phrase, some words or a question."
    const howToGet = (next: number): string => `/dcp search ${oneLine(query)} page ${next} goes on`
    return engine.withView(sessionID, async (view) => {
      view.keepNumbers()
      return printable(await searchPassages(hiddenPassages(view), { query, page, howToGet }))
    })
  },
}
