"""A risk as 100 small figures."""

from swjm_core.charts.theme import GREY, OUTCOME_COLOURS

COLUMNS, ROWS = 20, 5
WIDTH, HEIGHT = 16, 26  # of one figure's cell
PERSON = (
    "M8 1.5a3.2 3.2 0 1 0 0 6.4a3.2 3.2 0 1 0 0-6.4z"
    "M5.6 9h4.8a3 3 0 0 1 3 3v4.6h-2.2v7h-6.4v-7h-2.2v-4.6a3 3 0 0 1 3-3z"
)


def filled(risk: float) -> float:
    """How many figures are coloured: whole ones, but a part of one for a risk under 1% or over 99%."""
    count = 100 * risk
    return round(count) if 1 <= count <= 99 else min(max(count, 0.35), 99.65)


def icon_array(risk: float, outcome: str) -> str:
    """A whole SVG image for light and dark pages. Figures fill row by row."""
    rows, rest = divmod(filled(risk), COLUMNS)
    width, height = COLUMNS * WIDTH, ROWS * HEIGHT
    people = "".join(
        f'<use href="#row" y="{row * HEIGHT}"/>' if row else f'<g id="row">{_row()}</g>' for row in range(ROWS)
    )
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}">'
        f'<defs><path id="one" d="{PERSON}"/><g id="all">{people}</g><clipPath id="some">'
        f'<path d="M0 0H{width}V{rows * HEIGHT:g}H{rest * WIDTH:g}v{HEIGHT}H0z"/></clipPath></defs>'
        f'<use href="#all" fill="{GREY}" opacity="0.3"/>'
        f'<use href="#all" fill="{OUTCOME_COLOURS[outcome]}" clip-path="url(#some)"/></svg>'
    )


def _row() -> str:
    return "".join(f'<use href="#one" x="{column * WIDTH}"/>' for column in range(COLUMNS))
