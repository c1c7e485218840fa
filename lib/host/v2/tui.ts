// Toasts, the sidebar's block and the dialog for answers in OpenCode 2's TUI.

import type { Plugin } from "@opencode/plugin/tui"
import { drawDialog, watchTyping } from "../../tui/dialog.ts"
import { drawSidebar, type Feed } from "../../tui/sidebar.ts"
import { loadToolkit } from "../../tui/toolkit.ts"
import type { DialogOffer } from "../dialogs.ts"
import type { Toast } from "../toast.ts"
import { CHANNEL } from "./channel.ts"

const CHANGES = /^session\.(?:step\.ended|execution\.|inbox\.enqueued|revert\.|compaction\.ended)/

const feedOf =
  ({ client, data }: Plugin.Context): Feed =>
  (id, show, changed) => {
    let watching = true
    const unsubscribe = data.listen(({ details }) => {
      const { sessionID = "" } = (CHANGES.test(details.type) ? details.data : {}) as { sessionID?: string }
      if (sessionID === id || data.session.get(sessionID)?.parentID === id) changed()
    })
    return {
      async ask() {
        const answer = await client
          .rpc(CHANNEL)
          .sidebar({ sessionID: id }, { location: data.session.get(id)?.location })
        if (watching) show((answer as { lines: string[] }).lines)
      },
      subscriptions: [
        unsubscribe,
        () => {
          watching = false
        },
      ],
    }
  }

export async function setup(api: Plugin.Context): Promise<() => void> {
  const { client, data, renderer, ui } = api
  const channel = client.rpc(CHANNEL)
  const toolkit = await loadToolkit(renderer.keyInput, () => ({
    text: api.theme.text.base,
    muted: api.theme.text.muted,
  }))
  ui.slot({ append: "sidebar.content", render: (props) => drawSidebar(toolkit, feedOf(api), () => props.sessionID) })

  function sessionOnScreen(): string | undefined {
    const route = ui.router.current()
    return route.type === "session" ? route.sessionID : undefined
  }

  /** The server runs one instance of the plugin for each directory. */
  const instanceFor = (sessionID = ""): { location: ReturnType<typeof data.location.default> } => ({
    location: data.session.get(sessionID)?.location ?? data.location.default(),
  })

  // One server can serve many terminals, and each hears about every session.
  const subscriptions = [
    watchTyping(toolkit, () => channel.typing({}, instanceFor(sessionOnScreen()))),
    channel.events.on("toast", (event) => {
      const { sessionID, ...toast } = event.data as Toast & { sessionID: string }
      const shown = sessionOnScreen()
      if (shown && data.session.root(shown) === data.session.root(sessionID)) ui.toast.show(toast)
    }),
    channel.events.on("offer", (event) => {
      const { id, sessionID, text } = event.data as DialogOffer
      // A command typed on the home screen makes a session, and can be answered before the TUI has moved to it.
      if ((sessionOnScreen() ?? sessionID) !== sessionID) return
      ui.dialog.show(() => drawDialog(toolkit, text))
      ui.dialog.set({ size: "xlarge" })
      channel.opened({ id }, instanceFor(sessionID)).catch(() => undefined)
    }),
  ]
  return () => {
    for (const unsubscribe of subscriptions) unsubscribe()
  }
}
