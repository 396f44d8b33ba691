"""A risk as 100 small figures."""

from swjm_core.charts.theme import GREY, OUTCOME_COLOURS

COLUMNS, ROWS = 20, 5
WIDTH, HEIGHT = 16, 26  # of one figure's cell
# Each figure starts where the last one ended, so that a whole row is one path: few shapes to draw, and sharp on paper.
PERSON = "m16-7.5a3.2 3.2 0 1 0 .01 0zm0 7.5h2.4q3 0 3 3v4.6h-2.2v7h-6.4v-7h-2.2v-4.6q0-3 3-3z"
ROW = f"M{-WIDTH // 2} 9{PERSON * COLUMNS}"


def filled(risk: float) -> float:
    """How many figures are coloured: whole ones, but a part of one for a risk under 1% or over 99%."""
    count = 100 * risk
    return round(count) if 1 <= count <= 99 else min(max(count, 0.35), 99.65)


def icon_array(risk: float, outcome: str) -> str:
    """A whole SVG image for light and dark pages. Figures fill row by row."""
    rows, rest = divmod(filled(risk), COLUMNS)
    width, height = COLUMNS * WIDTH, ROWS * HEIGHT
    colour, last = OUTCOME_COLOURS[outcome], int(rows)
    looks = [f'fill="{colour}"'] * last + [f'fill="{GREY}" fill-opacity=".3"'] * (ROWS - last)
    whole = "".join(f'<use href="#row" y="{row * HEIGHT}" {look}/>' for row, look in enumerate(looks))
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}">'
        f'<defs><path id="row" d="{ROW}"/></defs>{whole}'
        f'<svg y="{last * HEIGHT}" width="{rest * WIDTH:g}"><use href="#row" fill="{colour}"/></svg></svg>'
    )
