"""Counts what reading masks, and tells the user."""

from collections import Counter

from ..runtime.job import Job

Tally = Counter[str]
"""Values by what happened to them. Any key but these two is the text of the quality rule that masked them."""
OBSERVED, IMPOSSIBLE = "observed", "impossible"


def report_masking(tally: Tally, job: Job) -> None:
    if tally[IMPOSSIBLE]:
        job.warn(f"{tally[IMPOSSIBLE]:,} values lie outside what is physically possible and are read as missing.")
    observed = tally[OBSERVED]
    for rule in sorted(tally.keys() - {OBSERVED, IMPOSSIBLE}) if observed else ():
        kept = observed - tally[rule]
        message = f"{rule} masked {tally[rule]:,} of {observed:,} values and kept {kept:,} ({kept / observed:.1%})."
        if kept < observed / 5:
            job.warn(f"{message} Little remains: consider a looser QUALITY.")
        else:
            job.info(message, once=True)  # A tool may read its input twice.
