"""Keeping a user's text as text in a CSV file."""

FORMULA_STARTS = ("=", "+", "-", "@")


def as_text_cell(value: object) -> object:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    is_formula = isinstance(value, str) and value.lstrip().startswith(FORMULA_STARTS)
    return f"'{value}" if is_formula else value
