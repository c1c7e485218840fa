// The sidebar's block and the dialog for answers in OpenCode 1's TUI.

import type { TuiPluginApi } from "@opencode-ai/plugin/tui"
import { drawDialog, watchTyping } from "../../tui/dialog.ts"
import { drawSidebar, type Feed } from "../../tui/sidebar.ts"
import { loadToolkit } from "../../tui/toolkit.ts"
import { publishing, signalIn } from "./channel.ts"

/** Just below the host's own block about the context. */
const ORDER = 110

const feedOf =
  ({ client, event, state }: TuiPluginApi): Feed =>
  (id, show, changed) => {
    function saw(sessionID: string): void {
      if (sessionID === id || state.session.get(sessionID)?.parentID === id) changed()
    }
    return {
      ask: () => client.tui.publish(publishing({ kind: "askSidebar", sessionID: id })),
      subscriptions: [
        event.on("tui.command.execute", (sent) => {
          const signal = signalIn(sent)
          if (signal?.kind === "sidebar" && signal.sessionID === id) show(signal.lines)
        }),
        event.on("session.status", ({ properties }) => saw(properties.sessionID)),
        event.on("session.updated", ({ properties }) => saw(properties.info.id)),
        event.on("permission.asked", ({ properties }) => saw(properties.sessionID)),
      ],
    }
  }

export async function tui(api: TuiPluginApi): Promise<void> {
  const { client, event, lifecycle, renderer, route, slots, theme, ui } = api
  const toolkit = await loadToolkit(renderer.keyInput, () => ({
    text: theme.current.text,
    muted: theme.current.textMuted,
  }))
  const block = (_: unknown, props: { session_id: string }): object =>
    drawSidebar(toolkit, feedOf(api), () => props.session_id)
  slots.register({ order: ORDER, slots: { sidebar_content: block } })

  lifecycle.onDispose(watchTyping(toolkit, () => client.tui.publish(publishing({ kind: "typing" }))))
  event.on("tui.command.execute", (sent) => {
    const signal = signalIn(sent)
    if (signal?.kind !== "offer") return
    // A command typed on the home screen makes a session, and can be answered before the TUI has moved to it.
    if ("params" in route.current && route.current.params?.sessionID !== signal.sessionID) return
    ui.dialog.replace(() => drawDialog(toolkit, signal.text))
    ui.dialog.setSize("xlarge")
    client.tui.publish(publishing({ kind: "opened", id: signal.id })).catch(() => undefined)
  })
}
