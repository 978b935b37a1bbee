"""rich's segments as prompt_toolkit's fragments. Never through `ANSI()`, which lets marked escapes pass."""

from functools import lru_cache

from prompt_toolkit.formatted_text import StyleAndTextTuples
from prompt_toolkit.utils import get_cwidth
from rich.console import RenderableType
from rich.style import Style

from broker.terminal.rendering import render_lines

Line = StyleAndTextTuples
_COLOURS = ("black", "red", "green", "yellow", "blue", "magenta", "cyan", "gray")


def fragment_lines(renderable: RenderableType, width: int) -> list[Line]:
    lines: list[Line] = []
    for segments in render_lines(renderable, max(1, width)):
        line: Line = [(_style(segment.style), segment.text) for segment in segments]
        lines += [line] if all(fragment[1].isascii() for fragment in line) else _folded(line, width)
    return lines


def fit(text: str, width: int) -> str:
    """Exactly `width` cells: padded, or cut with an ellipsis."""
    text = text[: 2 * width + 1]
    if get_cwidth(text) > width:
        while text and get_cwidth(text) > width - 1:
            text = text[:-1]
        text += "…"
    return text + " " * (width - get_cwidth(text))


def _folded(line: Line, width: int) -> list[Line]:
    """The two libraries measure some emoji differently, and what overflows would be out of sight."""
    if sum(get_cwidth(character) for fragment in line for character in fragment[1]) <= width:
        return [line]
    lines: list[Line] = [[]]
    used = 0
    for style, text, *_ in line:
        for character in text:
            used += get_cwidth(character)
            if used > width and character != " ":
                lines.append([])
                used = get_cwidth(character)
            lines[-1].append((style, character))
    return lines


@lru_cache(maxsize=256)
def _style(style: Style | None) -> str:
    if style is None:
        return ""
    names = [name for name in ("bold", "dim", "italic", "underline", "reverse") if getattr(style, name)]
    if style.color and style.color.number is not None and style.color.number < 16:
        names.append(f"fg:ansi{_COLOURS[style.color.number % 8]}")
    return " ".join(names)
