"""The one diagram of the course, as SVG. It is narrow, so that a phone shows it at full size."""

import textwrap
from html import escape

# Alone, as on GitHub, it has the colours that follow each variable. The site sets its own.
LOOP = """\
<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 360 {height}" width="360" role="img"
     font-family="system-ui, sans-serif" font-size="16" text-anchor="middle"
     style="fill: var(--ink, #222)">
<title>{label}</title>
<rect width="360" height="{height}" rx="8" style="fill: var(--paper, #fff)"/>
<marker id="tip" viewBox="0 0 10 10" refX="10" refY="5" markerWidth="6" markerHeight="6"
        orient="auto"><path d="M0 0 10 5 0 10z"/></marker>
{mark}
<g stroke-width="1.5" style="fill: var(--box, #f3f5f8); stroke: var(--ink, #222)">
  <rect x="85" y="14" width="100" height="36" rx="18"/>
  <rect x="55" y="80" width="160" height="38" rx="4"/>
  <path d="M50 178 135 146 220 178 135 210z"/>
  <rect x="262" y="160" width="84" height="36" rx="18"/>
  <rect x="55" y="242" width="160" height="38" rx="4"/>
  <rect x="55" y="310" width="160" height="38" rx="4"/>
</g>
<g fill="none" stroke-width="1.5" marker-end="url(#tip)" style="stroke: var(--ink, #222)">
  <path d="M135 50V80"/><path d="M135 118V146"/><path d="M220 178H262"/>
  <path d="M135 210V242"/><path d="M135 280V310"/><path d="M55 329H26V99H55"/>
</g>
<text x="135" y="37">{0}</text><text x="135" y="104">{1}</text>
<text x="135" y="183">{2}</text><text x="304" y="183">{3}</text>
<text x="135" y="266">{4}</text><text x="135" y="334">{5}</text>
<text x="240" y="152">{6}</text><text x="160" y="226">{7}</text>
<g font-weight="bold" style="fill: var(--edge, #b34d00)">{caption}</g>
</svg>
"""
MARK = """\
<rect x="{}" y="{}" width="{}" height="{}" rx="10" stroke-width="3"
      style="fill: var(--new, #fff1dc); stroke: var(--edge, #b34d00)"/>"""
WORDS = {
    "en": "prompt|ask the model|any calls?|answer|run the tools|append results|no|yes",
    "vi": "prompt|hỏi model|có lời gọi?|trả lời|chạy các tool|nối thêm kết quả|không|có",
}
# For each seam: the frame around it.
PLACES = {
    "loop": (14, 62, 216, 298),
    "tool": (42, 232, 186, 58),
    "model": (42, 68, 186, 60),
    "turn": (5, 5, 350, 357),
    "inbox": (42, 298, 186, 60),
}


def draw(seam: str, label: str, language: str = "en") -> str:
    lines = textwrap.wrap(label, 36)
    caption = "".join(
        f'<text x="180" y="{388 + 22 * n}">{escape(line)}</text>' for n, line in enumerate(lines)
    )
    mark = MARK.format(*PLACES[seam])
    height = 382 + 22 * len(lines)
    return LOOP.format(
        *WORDS[language].split("|"), label=escape(label), caption=caption, height=height, mark=mark
    )
