"""Make the slides from `book/course/slides/`, with the figures of the built site.

A deck is Markdown. `---` parts its slides, and `Notes:` starts what only the speaker sees. A line
`@ 02 Four invented pairs` stands for the figure of chapter 2 whose caption has those words.
Each deck becomes one file that needs no network.
"""

import re
import sys
from pathlib import Path

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[1]
DECKS = ROOT / "book" / "course" / "slides"
FIGURE = re.compile(r'<figure class="chart">.*?</figure>', re.DOTALL)
markdown = MarkdownIt("commonmark").enable("table").render


def figure(site: Path, chapter: str, words: str) -> str:
    """One figure of a chapter's page, with its caption."""
    (page,) = (site / "notebooks").glob(f"{chapter}_*.html")
    figures = FIGURE.findall(page.read_text(encoding="utf-8"))
    found = [own for own in figures if words in own.partition("<figcaption>")[2]]
    if len(found) != 1:
        sys.exit(f"{len(found)} captions in {page.name} have the words {words!r}; one should.")
    wide = found[0].replace("containerSize()[0]", "700")  # a hidden slide has no size
    return str(wide).replace("<figcaption>", f"<figcaption>Chapter {int(chapter)}. ")


def slide(text: str, site: Path) -> str:
    """One slide as HTML."""
    shown, _, notes = text.partition("\nNotes:")
    body = re.sub(r"<p>@ (\d+) (.+)</p>", lambda own: figure(site, own[1], own[2]), markdown(shown))
    return f'<section>{body}<aside class="notes">{markdown(notes)}</aside></section>'


def deck(source: Path, site: Path) -> str:
    """A whole deck, with its scripts inside it."""

    def inline(tag: str, *files: Path) -> str:
        texts = (file.read_text(encoding="utf-8") for file in files)
        safe = (re.sub(r"<(?=/script|!--)", r"\\x3c", text) for text in texts)
        return "".join(f"<{tag}>{text}</{tag}>" for text in safe)

    text, static = source.read_text(encoding="utf-8"), site / "_static"
    scripts = [static / "vendor" / f"{name}.js" for name in ("charts", "slides", "slide-notes")]
    return f"""<!doctype html>
<html lang="en"><head><meta charset="utf-8"><title>{text.splitlines()[0].lstrip("# ")}</title>
<meta name="viewport" content="width=device-width, initial-scale=1">
{inline("style", static / "vendor" / "slides.css", DECKS / "theme.css")}</head>
<body><div class="reveal"><div class="slides">
{"".join(slide(own, site) for own in text.split(chr(10) + "---" + chr(10)))}
</div></div>{inline("script", *scripts, static / "figures.js", DECKS / "start.js")}</body></html>
"""


def main() -> None:
    """Write the decks into `course/` in the site named."""
    site = Path(sys.argv[1])
    (site / "course").mkdir(exist_ok=True)
    for source in DECKS.glob("*.md"):
        (site / "course" / f"{source.stem}.html").write_text(deck(source, site), encoding="utf-8")


if __name__ == "__main__":
    main()
