// Plays a task on the real OpenCode, with the reacting model as the scripted provider's script.
import { CHECKOUT, type Rig } from "../opencode/rig.ts"
import type { Files } from "../opencode/sandbox.ts"
import { netSaving } from "../opencode/traces.ts"
import { textOf } from "../provider/traffic.ts"
import { type Outcome, outcomeOf, type PlayOptions, stepCapOf } from "./outcome.ts"
import { createReactingModel, SUMMARY } from "./reacting-model.ts"
import type { Run, Task, Workspace } from "./task.ts"

/** A script that counts its runs, and plays each from a folder of its own. */
function scriptFiles(path: string, runs: readonly Run[]): Files {
  const home = `.runs/${path}`
  const files: Files = {
    [`${home}/next`]: "0",
    [path]: `run=$(cat ${home}/next)
if [ -d ${home}/$((run + 1)) ]; then echo $((run + 1)) > ${home}/next; fi
if [ -d ${home}/$run/writes ]; then cp -R ${home}/$run/writes/. .; fi
cat ${home}/$run/output
`,
  }
  for (const [at, { output, writes = {} }] of runs.entries()) {
    files[`${home}/${at}/output`] = output
    for (const [written, text] of Object.entries(writes)) files[`${home}/${at}/writes/${written}`] = text
  }
  return files
}

const filesOf = ({ files, images, scripts }: Workspace): Files =>
  Object.fromEntries([
    ...Object.entries(files),
    ...Object.entries(images).map(([path, data]) => [path, Buffer.from(data, "base64")]),
    ...Object.entries(scripts).flatMap(([path, runs]) => Object.entries(scriptFiles(path, runs))),
  ])

/** The rig decides which host plays it, whatever `task.host` says. */
export async function playOnHost(open: Rig["open"], task: Task, options: PlayOptions = {}): Promise<Outcome> {
  const { plugin, asChild, stepCap = stepCapOf(task) } = options
  const project = await open({
    plugin: plugin && CHECKOUT,
    dcp: plugin,
    model: task.model,
    files: filesOf(task.workspace),
    tolerate: ["context-overflow"],
  })
  const session = await project.session({ parentId: asChild ? (await project.session()).id : undefined })
  const reports = Object.entries(task.workspace.reports)
  session.script(() => SUMMARY, "compaction")
  session.scriptChildren((request) => ({ text: reports.find(([prompt]) => textOf(request).includes(prompt))?.[1] }))

  const model = createReactingModel(task, stepCap)
  for (const [at, turn] of task.turns.entries()) {
    if (model.progress.turnsDone === at) await session.prompt(turn.prompt, model.scriptFor(turn))
  }
  const requests = project.provider.requests.filter(({ sessionId }) => sessionId === session.id)
  const outcome = outcomeOf(task, requests, model.progress)
  return plugin && !asChild ? { ...outcome, claimedSaving: await netSaving(session) } : outcome
}
