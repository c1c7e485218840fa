// Draws the sidebar's block with the renderer that OpenCode supplies, and keeps it filled for the session on screen.

type Renderer = {
  createElement(tag: string): object
  setProp(node: object, name: string, value: unknown): void
  insert(parent: object, content: unknown): void
}

type Solid = {
  createSignal<Value>(initial: Value): [() => Value, (value: Value) => void]
  createEffect(effect: () => void): void
  onCleanup(cleanup: () => void): void
}

/** Each is read again whenever a signal in it changes. */
export type Block = { lines(): readonly string[]; colours(): { title: unknown; text: unknown } }

export type Toolkit = Solid & { draw(block: Block): object }

/** The host maps bare names to its own modules only in a path with no colon, which tarball and git installs have. */
const hostModule = <Module>(name: string): Promise<Module> =>
  import(`opentui:runtime-module:${encodeURIComponent(name)}`)

export async function loadToolkit(): Promise<Toolkit> {
  const [{ createElement, setProp, insert }, solid] = await Promise.all([
    hostModule<Renderer>("@opentui/solid"),
    hostModule<Solid>("solid-js"),
  ])

  function text(colour: () => unknown, content: unknown): object {
    const node = createElement("text")
    solid.createEffect(() => setProp(node, "fg", colour()))
    insert(node, content)
    return node
  }

  function draw({ lines, colours }: Block): object {
    const [box, title] = [createElement("box"), createElement("b")]
    insert(title, "Secateur")
    insert(box, [
      text(() => colours().title, title),
      text(
        () => colours().text,
        () => lines().join("\n"),
      ),
    ])
    return box
  }

  return { ...solid, draw }
}

/** How a host's TUI gets a session's lines. It calls `show` with each answer, and `changed` when they may be stale. */
export type Feed = (
  sessionID: string,
  show: (lines: string[]) => void,
  changed: () => void,
) => { ask(): Promise<unknown>; subscriptions: (() => void)[] }

/** Each question makes the server read the history, so a burst of events leads to one. */
const REFRESH_MS = 1000
const NO_ANSWER = ["No figures yet"]

/** Returns what ends the watching. */
function watch(feed: Feed, sessionID: string, show: (lines: string[]) => void): () => void {
  let timer: NodeJS.Timeout | undefined
  const { ask, subscriptions } = feed(sessionID, show, () => {
    timer ??= setTimeout(refresh, REFRESH_MS)
  })

  function refresh(): void {
    timer = undefined
    ask().catch(() => show(NO_ANSWER))
  }

  show(NO_ANSWER)
  refresh()
  return () => {
    clearTimeout(timer)
    for (const unsubscribe of subscriptions) unsubscribe()
  }
}

export async function createSidebar(
  feed: Feed,
  colours: Block["colours"],
): Promise<(sessionID: () => string) => object> {
  const { createSignal, createEffect, onCleanup, draw } = await loadToolkit()
  return (sessionID) => {
    const [lines, setLines] = createSignal(NO_ANSWER)
    createEffect(() => onCleanup(watch(feed, sessionID(), setLines)))
    return draw({ lines, colours })
  }
}
