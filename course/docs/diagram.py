"""The one diagram of the course, as SVG, which needs no script on GitHub or on the site."""

from html import escape

LOOP = """\
<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 760 320" width="760" role="img"
     font-family="system-ui, sans-serif" font-size="16" text-anchor="middle">
<title>{label}</title>
<rect width="760" height="320" rx="8" fill="#fff"/>
<marker id="tip" viewBox="0 0 10 10" refX="10" refY="5" markerWidth="6" markerHeight="6"
        orient="auto"><path d="M0 0 10 5 0 10z"/></marker>
{mark}
<g fill="#f3f5f8" stroke="#222" stroke-width="1.5">
  <rect x="30" y="70" width="100" height="44" rx="22"/>
  <rect x="195" y="70" width="150" height="44" rx="4"/>
  <path d="M405 92 480 58 555 92 480 126z"/>
  <rect x="630" y="70" width="100" height="44" rx="22"/>
  <rect x="405" y="200" width="150" height="44" rx="4"/>
  <rect x="195" y="200" width="150" height="44" rx="4"/>
</g>
<g stroke="#222" stroke-width="1.5" marker-end="url(#tip)">
  <path d="M130 92H195"/><path d="M345 92H405"/><path d="M555 92H630"/>
  <path d="M480 126V200"/><path d="M405 222H345"/><path d="M270 200V114"/>
</g>
<text x="80" y="97">prompt</text><text x="270" y="97">ask the model</text>
<text x="480" y="97">any calls?</text><text x="680" y="97">answer</text>
<text x="480" y="227">run the tools</text><text x="270" y="227">append results</text>
<text x="600" y="83">no</text><text x="502" y="160">yes</text>
</svg>
"""
MARK = """\
<rect x="{}" y="{}" width="{}" height="{}" rx="10"
      fill="#fff1dc" stroke="#c25400" stroke-width="3"/>
<text x="{}" y="{}" fill="#a34600" font-weight="bold">{label}</text>"""

# For each seam: the frame around it, and where its label goes.
PLACES = {
    "loop": (178, 44, 394, 216, 375, 286),
    "tool": (388, 184, 184, 76, 480, 286),
    "model": (178, 54, 184, 76, 270, 40),
    "turn": (14, 36, 732, 236, 380, 298),
    "inbox": (178, 184, 184, 76, 270, 286),
}


def draw(seam: str, label: str) -> str:
    label = escape(label)
    return LOOP.format(label=label, mark=MARK.format(*PLACES[seam], label=label))
