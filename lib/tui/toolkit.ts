// Builds terminal nodes with the renderer and the reactive library that OpenCode supplies to TUI plugins.

type Renderer = {
  createElement(tag: string): object
  setProp(node: object, name: string, value: unknown): void
  insert(parent: object, content: unknown): void
  useTerminalDimensions(): () => { width: number; height: number }
}

type Solid = {
  createSignal<Value>(initial: Value): [() => Value, (value: Value) => void]
  createEffect(effect: () => void): void
  onCleanup(cleanup: () => void): void
}

export type Key = { name: string; preventDefault(): void; stopPropagation(): void }

type Keyboard = Record<"prependListener" | "off", (event: "keypress", listener: (key: Key) => void) => unknown>

export type Colours = { text: unknown; muted: unknown }

export type Toolkit = Solid &
  Pick<Renderer, "useTerminalDimensions"> & {
    /** `props`, and any child that is a function, are read again whenever a signal in them changes. */
    node(tag: string, props: () => object, ...children: unknown[]): object
    /** Hears each key before the host does. Returns what ends that. */
    onKey(listener: (key: Key) => void): () => void
    /** Those of the user's theme. */
    colours(): Colours
    /** The plugin's name, as a heading. */
    title(): object
  }

/** The host maps bare names to its own modules only in a path with no colon, which tarball and git installs have. */
const hostModule = <Module>(name: string): Promise<Module> =>
  import(`opentui:runtime-module:${encodeURIComponent(name)}`)

export async function loadToolkit(keyboard: Keyboard, colours: () => Colours): Promise<Toolkit> {
  const [{ createElement, setProp, insert, useTerminalDimensions }, solid] = await Promise.all([
    hostModule<Renderer>("@opentui/solid"),
    hostModule<Solid>("solid-js"),
  ])

  const node: Toolkit["node"] = (tag, props, ...children) => {
    const element = createElement(tag)
    solid.createEffect(() => {
      for (const [name, value] of Object.entries(props())) setProp(element, name, value)
    })
    insert(element, children.length === 1 ? children[0] : children)
    return element
  }

  const onKey: Toolkit["onKey"] = (listener) => {
    keyboard.prependListener("keypress", listener)
    return () => void keyboard.off("keypress", listener)
  }

  const title = (): object =>
    node(
      "text",
      () => ({ fg: colours().text }),
      node("b", () => ({}), "Secateur"),
    )
  return { ...solid, useTerminalDimensions, node, onKey, colours, title }
}
