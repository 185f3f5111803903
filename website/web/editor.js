// The editor, and zipping. Bundled, and fetched only when an exercise is opened.
import { indentWithTab } from "@codemirror/commands";
import { python } from "@codemirror/lang-python";
import { HighlightStyle, indentUnit, syntaxHighlighting } from "@codemirror/language";
import { diff } from "@codemirror/merge";
import { EditorView, keymap } from "@codemirror/view";
import { tags } from "@lezer/highlight";
import { basicSetup } from "codemirror";

export { strToU8, zipSync } from "fflate";

// The site's own colours for code, which follow its light and dark.
const colours = HighlightStyle.define(
  Object.entries({
    keyword: [tags.keyword, tags.bool, tags.null],
    string: tags.string,
    number: tags.number,
    comment: tags.comment,
    function: [tags.function(tags.definition(tags.variableName)), tags.className],
  }).map(([name, tag]) => ({ tag, color: `var(--md-code-hl-${name}-color)` })),
);

export function makeEditor(parent, { text, label, onChange, onCheck }) {
  const view = new EditorView({
    parent,
    doc: text,
    extensions: [
      keymap.of([{ key: "Mod-Enter", run: () => (onCheck(), true) }, indentWithTab]),
      // Even when Esc also closes a list of completions, the next Tab leaves the editor.
      EditorView.domEventObservers({
        keydown: (event, view) => event.key === "Escape" && view.setTabFocusMode(5000),
      }),
      basicSetup,
      python(),
      indentUnit.of("    "),
      syntaxHighlighting(colours),
      EditorView.lineWrapping,
      EditorView.contentAttributes.of({ "aria-label": label }),
      EditorView.updateListener.of(
        (update) => update.docChanged && onChange(update.state.doc.toString()),
      ),
    ],
  });
  return {
    focus: () => view.focus(),
    get text() {
      return view.state.doc.toString();
    },
    // Only what differs is replaced, so the cursor and the selection keep their places.
    set text(next) {
      const changes = diff(this.text, next, { timeout: 200 }).map((change) => ({
        from: change.fromA,
        to: change.toA,
        insert: next.slice(change.fromB, change.toB),
      }));
      const moved = view.state.changes(changes);
      const { from, to, head } = view.state.selection.main;
      // A selection whose own text has changed would take in text that nobody selected.
      const isTouched = changes.some((change) => change.from < to && change.to > from);
      const selection = isTouched ? { anchor: moved.mapPos(head) } : undefined;
      view.dispatch({ changes: moved, selection });
    },
  };
}
