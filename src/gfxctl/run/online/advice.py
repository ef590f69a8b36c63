"""recommend --online: the data's advice, as the live index bears it out or betters it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain
from multiprocessing import TimeoutError as OutOfTime
from multiprocessing.pool import ThreadPool
from urllib.parse import urlsplit

from gfxctl.data.builds import Build, Package
from gfxctl.data.catalog import Catalog
from gfxctl.errors import Notice, UnreadableError
from gfxctl.run.inquiry import Inquiry
from gfxctl.run.online.index_url import IndexUrl, parse_index_url
from gfxctl.run.online.offers import Offers
from gfxctl.target import Target
from gfxctl.verdicts.installs.advice import Advice, advice_on, advise, asked_for, where
from gfxctl.verdicts.installs.alternatives import Alternative, asking, other_builds
from gfxctl.verdicts.installs.choosing import Pick, Request, choose
from gfxctl.verdicts.installs.standings import ONLY_PUBLISHED, USABLE, Standings, TargetStanding

SECONDS = 8.0  # for the whole check


def checked(
    inquiry: Inquiry, request: Request, offline: Advice, url: str | None, named: Sequence[Target]
) -> tuple[Advice, bool]:
    """The advice, and whether the index was read. `named` are the GPUs that were not detected."""
    catalog, given = inquiry.catalog, None if url is None else parse_index_url(url)
    package, standings = catalog.package(request.package), Standings(catalog)
    gpus = {*catalog.shipped_processors, *(each.processor for each in named)}
    offers = Offers(standings, package, given, [each for each in gpus if "-" not in each])
    advice, failure = offline, None
    with ThreadPool(1) as pool:  # its thread is left behind if a server never finishes
        try:
            advice = pool.apply_async(_advise, (catalog, standings, offers, request)).get(SECONDS)
        except OutOfTime:
            failure = f"The index was not read within {SECONDS:g} seconds."
        except UnreadableError as error:
            failure = error.message
    label = package.label(offline.build) if offline.build else ""
    makes_python = offline.install and offline.install.new_python
    lack = offers.lacks.get((request._replace(python=None) if makes_python else request, label))
    if failure and lack:
        message = f"{lack}, which rules out {label}, and no other build could be checked. {failure}"
        inquiry.doubt(Notice("index-unreadable", message, "Try again later."))
        return Advice(message, None, (), (), (), ()), False
    if failure:
        hint = (
            "This answer is from gfxctl's data alone. Check the address, HTTPS_PROXY and NO_PROXY."
        )
        inquiry.warn(Notice("index-unreadable", failure, hint))
    elif lack and advice.install:
        inquiry.warn(
            Notice("not-on-index", f"{lack}, so gfxctl's usual {label} would not install.")
        )
    return _through(advice, given), not failure


def _best(offers: Offers, request: Request) -> Pick | None:
    """What is only published comes after every build that the data has."""
    picks = chain(offers.known(request), offers.unmet(request))
    return next((each for each in picks if each.standing in USABLE), None)


def _advise(catalog: Catalog, standings: Standings, offers: Offers, request: Request) -> Advice:
    package, asked = catalog.package(request.package), request
    if not (pick := _best(offers, request)) and request.python_is_found:
        request = request._replace(python=None)
        pick = _best(offers, request)
    usual = pick and choose(standings, package, request)

    def is_gone(changed: Request, other: Pick) -> bool:
        """The data's own choice is no other way once the index has bettered it."""
        return other == usual or offers.rules_out(changed, other)

    others = other_builds(standings, package, request, pick, is_gone)
    ways = (*_newer(offers, package, request, pick), *others)
    advice = advice_on(catalog, standings, request, pick, ways, lacks_python=request != asked)
    if pick:
        return advice
    alone = tuple(_alone(catalog, offers, request._replace(targets=(t,))) for t in request.targets)
    if alone == (offline := advise(catalog, request)).targets and not offline.install:
        return offline._replace(alternatives=advice.alternatives)
    summary = (
        f"The index has no build of {asked_for(package, request)} for {where(request, alone)}."
    )
    return advice._replace(summary=summary, targets=alone)


def _alone(catalog: Catalog, offers: Offers, request: Request) -> TargetStanding:
    if pick := _best(offers, request) or next(offers.unmet(request), None):
        return pick.targets[0]
    advice = advise(catalog, request._replace(python_is_found=False))
    told = advice.targets[0]
    lacks = ((label, why) for (asked, label), why in offers.lacks.items() if asked == request)
    if told.standing == "broken" or not (lack := next(lacks, None)):
        return told
    before = "" if told.standing in USABLE or request.rocm or request.version else f"{told.reason} "
    return replace(told, standing="none", reason=f"{before}{lack[1]}, which {lack[0]} needs.")


def _newer(
    offers: Offers, package: Package, request: Request, pick: Pick | None
) -> Iterator[Alternative]:
    """Without a pick, the newest that lifting the limits on versions would give."""
    request = request if pick else request._replace(rocm=None, version=None)
    for other in offers.unmet(request):
        if other.standing in USABLE and (not pick or _is_ahead(other.build, pick.build)):
            is_newer = pick and other.build.channel.nightly == pick.build.channel.nightly
            what = f"{'a newer build, ' if is_newer else ''}{package.label(other.build)}"
            text = f"The index has {what} ({other.standing}). {ONLY_PUBLISHED}"
            yield Alternative(text, asking(package, request, other.build))
            return


def _is_ahead(build: Build, taken: Build) -> bool:
    """Any release is ahead of a nightly, and nightlies go by their dates."""
    if build.channel.nightly != taken.channel.nightly:
        return taken.channel.nightly
    is_later_night = build.channel.nightly and build.rocm_name > taken.rocm_name
    return build.rocm > taken.rocm or build.version > taken.version or is_later_night


def _through(advice: Advice, given: IndexUrl | None) -> Advice:
    """With the given index in its command, and the same flags in those of the other ways."""
    flags = f' --online --index-url "{given.shown}"' if given else " --online"
    ways = tuple(
        replace(way, command=way.command + flags)
        if way.command and way.command.startswith("gfxctl recommend")
        else way
        for way in advice.alternatives
    )
    if not (given and advice.install):
        return advice._replace(alternatives=ways)
    notes, address = [], urlsplit(given.shown)
    if given.shown != given.whole:
        notes.append("The command leaves out the index's user and password. Put them in ~/.netrc.")
    if address.scheme == "http" and address.hostname not in ("localhost", "127.0.0.1", "::1"):
        notes.append(f"pip reads a plain http index only with --trusted-host {address.netloc}.")
    if advice.install.from_pypi:
        notes.append("What comes from PyPI was not checked, since --index-url was given.")
    install = advice.install._replace(index_url=given.shown)
    return advice._replace(
        install=install, conditions=(*advice.conditions, *notes), alternatives=ways
    )
