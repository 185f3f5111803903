"""A scene of a demo as a picture of a terminal, for the README."""

from html import escape

COLOURS = {
    "#": "#8ab4ff",
    ">": "#ffffff",
    "●": "#5fd7e8",
    "✓": "#6fd394",
    " ": "#a9afba",
    "[": "#a9afba",
}
FRAME = """\
<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" width="{width}" role="img"
     font-family="ui-monospace, Menlo, Consolas, monospace" font-size="14" xml:space="preserve">
<rect width="100%" height="100%" rx="8" fill="#16181d"/>
{rows}
</svg>
"""


def picture(text: str) -> str:
    lines = text.splitlines()
    rows = [
        f'<text x="16" y="{28 + 19 * number}" fill="{COLOURS.get(line[:1], "#e8e8e8")}"'
        f' style="white-space: pre">{escape(line)}</text>'
        for number, line in enumerate(lines)
    ]
    width = 32 + round(8.5 * max(map(len, lines)))
    return FRAME.format(width=width, height=24 + 19 * len(lines), rows="\n".join(rows))
