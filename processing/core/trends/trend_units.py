"""What a slope is measured in. Light to import."""

from ..cube.quantity import PRECIPITATION, Quantity


def is_amount(quantity: Quantity) -> bool:
    """Whether the values are rain or another total, as such or as rates or anomalies."""
    return quantity.cell_method == "sum" or quantity.standard_name.startswith(PRECIPITATION)


def level_label(quantity: Quantity, step: str) -> str:
    """Such as "°C", or "mm a month": a total means nothing without its period."""
    if quantity.cell_method != "sum":
        return quantity.units_label
    count, _, unit = step.rpartition("-")
    period = (
        f"in {count} {unit}s" if count.isdigit() else {"hour": "an hour", "irregular": "a step"}.get(step, f"a {step}")
    )
    return f"{quantity.units_label or 'units'} {period}"


def rate_label(quantity: Quantity, step: str) -> str:
    return f"{level_label(quantity, step) or 'units'} per decade"
