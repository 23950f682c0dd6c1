"""Which model makes a forecast."""

from collections.abc import Callable, Mapping

from ..cube.quantity import CELSIUS, DEGREES, is_temperature
from ..cube.timeline import Timeline
from ..cube.titles import theme
from ..errors import InputError
from ..models.binding import bind
from ..models.candidates import CandidateInput
from ..models.model import Model, read_model, shipped
from ..runtime.job import Job
from .axis import amounts_to, model_step, steps_a_year
from .baseline import BASELINE, baseline_model

ADJECTIVES = {"day": "daily", "week": "weekly", "month": "monthly", "year": "yearly"}
_TRAINING = {
    "day": "With Train a model, a network can learn from your own record. On daily maps of India, that lowered the "
    "error of the first day by about a tenth, and added almost nothing after a week.",
    "week": "Train a model can fit a network to your own record, but on weekly maps of India it added almost nothing.",
    "month": "Train a model can fit a network to your own record, but on monthly temperatures it adds 1% or less.",
    "year": "Train a model can fit a network to your own record, but on yearly temperatures it adds 1% or less.",
}
_OTHER_STEPS = "Train a model needs days, weeks, months or years. Beyond a few days ahead, a network adds little."


def what_training_adds(step: str) -> str:
    return _TRAINING.get(step, _OTHER_STEPS)


def pick_model(
    record: Timeline,
    name: str,
    given: list[CandidateInput],
    beside: Callable[[], list[CandidateInput]],
    mapping: Mapping[str, str],
    job: Job,
) -> Model:
    """For MODEL=auto: a general network if one fits the `record` up to the origin, and else the baseline."""
    step, quantity = model_step(record), given[0].quantity
    is_soil = quantity.standard_name == "soil_temperature" or "soil_temp" in " ".join(mapping).lower()
    choice = {"month": "monthly", "year": "yearly", "day": "soil-daily" if is_soil else None}.get(step)
    is_unknown = not quantity.standard_name and theme(quantity) in ("heat", "other")
    may_be_temperature = is_unknown and quantity.units in ("", "1", CELSIUS, DEGREES)

    def baseline(why: str) -> Model:
        model = baseline_model(record, quantity, name)
        job.info(f"Model: {BASELINE}, because {why}. {model.card.description} {what_training_adds(step)}")
        return model

    if not (is_temperature(quantity.standard_name) or may_be_temperature):
        return baseline("the general networks forecast only temperature")
    if not choice:
        return baseline(f"no general network forecasts {ADJECTIVES.get(step, step)} steps of this variable")
    model, why = read_model(shipped(choice), job), f"the steps are {ADJECTIVES[step]}"
    history = model.card.sequencing.history
    if not amounts_to(len(record) / steps_a_year(step, record.months), history):
        return baseline(f"the network {choice} needs {history} years of history")
    if choice == "soil-daily" and not mapping:
        try:
            bind(model.card, given + beside(), mapping)
        except InputError as error:
            job.warn(f"{error} Until then, the model {BASELINE} is used.")
            return baseline(f"the network {choice} lacks its inputs")
    if choice == "monthly" and (len(given) > 1 or mapping):
        with_drivers = read_model(shipped("monthly-drivers"), job)
        try:
            bind(with_drivers.card, given, mapping)
            model, why = with_drivers, f"{why} and its drivers are given"
        except InputError as error:
            job.warn(f"{error} Without it, the model monthly is used.")
    job.info(f"Model: {model.card.name}, because {why}. {model.card.description}")
    return model
