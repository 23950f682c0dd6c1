"""Tests whether each download service answers and accepts the user's account. It orders nothing."""

from collections.abc import Callable

from ..errors import CancelledError, LandThermError
from ..runtime.job import Job
from .accounts import NoAccountError
from .appeears import AppEears
from .cds import ClimateDataStore
from .datasets import DATASETS, PLANETARY_COMPUTER
from .ordering import OrderingService, understood
from .planetary_computer import PlanetaryComputer
from .session import RESUME, Session


def check_services(job: Job) -> dict[str, str]:
    checks: dict[str, Callable[[], str]] = {
        "Planetary Computer": lambda: _check_catalogue(job),
        "AppEEARS": lambda: _check_account(AppEears, job),
        "Climate Data Store": lambda: _check_account(ClimateDataStore, job),
    }
    return {name: _outcome(checks[name], job) for name in job.each(list(checks))}


def _outcome(check: Callable[[], str], job: Job) -> str:
    try:
        return check()
    except CancelledError:
        raise
    except NoAccountError as error:
        job.info(str(error))
        return "not tested, because there is no account"
    except LandThermError as error:
        job.warn(cause := str(error).removesuffix(RESUME).strip())
        return f"failed. {cause}"


def _check_catalogue(job: Job) -> str:
    title, [collection] = PlanetaryComputer.title, DATASETS["terra-day"].offers[PLANETARY_COMPUTER].collections
    with understood(title), Session(title, job) as session:
        if not (response := session.get(f"{job.settings.network.stac_url}/collections/{collection}")).ok:
            raise session.refusal(response, "its MODIS collection")
        return f"works, and has {response.json()['id']}"


def _check_account(service: type[OrderingService], job: Job) -> str:
    account = service.account_in(job.settings.network)
    service.desk_type(account, job).check()
    return "works, and accepts the account"
