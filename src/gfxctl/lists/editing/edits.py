"""Edits of lists: making one that can be vouched for, and applying several to a file."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from itertools import chain, pairwise

from gfxctl.errors import InputError, Notice, Warn
from gfxctl.lists.editing.hazards import ProposedEdit, obstacle
from gfxctl.lists.editing.pieces import neighbours
from gfxctl.lists.editing.rewrite import Edit, in_order, rewrite, spliced
from gfxctl.lists.editing.styles import ListStyle, style_at
from gfxctl.lists.editing.syntax import still_parses
from gfxctl.lists.text.document import REACH, Document
from gfxctl.lists.text.runs import NameRun, runs_of
from gfxctl.lists.text.tokens import find_tokens

_MARGIN = 4  # characters beside a name that can change how it is read, as in -D__
_BY_HAND = "Make this change by hand, or make the list a plain row of targets."


class Refusal(InputError):
    """An edit that cannot be vouched for. `why` is the reason, as the end of a sentence."""

    def __init__(self, where: str, why: str, hint: str = _BY_HAND, code: str = "bad-place") -> None:
        super().__init__(code, f"{where} cannot be written, because {why}.", hint)


def edit_of(
    document: Document,
    run: NameRun,
    ids: Sequence[str],
    families: Collection[str],
    separator: str | None = None,
    warn: Warn | None = None,
) -> Edit:
    """The edit that makes the run hold `ids`, spelt as they are. It raises a `Refusal`.

    A new id follows the one before it in `ids`. Pass `warn` if the user has said that the run is a
    list: an edit that is probably right is then made, with a warning. Without `warn` nothing is
    guessed, and removing what was added restores the file byte for byte.
    """
    where = document.place(run.start)
    if why := obstacle(document, run, families):
        raise Refusal(where, why)
    if not ids:
        raise Refusal(where, "no target would be left in it")
    if {item.id for item in run.items} == set(ids):
        return Edit(run.start, run.start, "")
    style = None
    if len(run.items) == 1 and len(ids) > 1:
        style = _style(document, run, separator, warn)
    change = ProposedEdit(document, run, in_order(run, ids), bool(style and style.in_string))
    if why := change.harm() or (None if warn else change.doubt() or _held_nearby(change)):
        raise Refusal(where, why)
    edit = rewrite(document, run, ids, style)
    excerpt, written = _read_back(document, run, edit)
    if not written or sorted(item.id for item in written.items) != sorted(change.ids):
        raise Refusal(where, "the new text would not read as that one list", code="unstable-place")
    if warn and run.delimiter and len(written.items) == 1:
        _refuse_lost_separator(excerpt, written, run, separator, where)
    if warn and (why := change.doubt()):
        message = f"{where} gets another number of entries, but {why}."
        warn(Notice("unsure-place", message, "Check the code that uses it."))
    return edit


def checked(document: Document, edits: Iterable[Edit]) -> list[Edit]:
    """The edits in order, if they can be made together. It raises a `Refusal`."""
    ordered = sorted(edits)
    for edit, later in pairwise(ordered):
        if later.start < edit.end:
            raise Refusal(document.place(later.start), "two edits would change the same text")
    if not still_parses(document, ordered):
        raise Refusal(document.path, "it would no longer parse")
    return ordered


def edited(document: Document, edits: Iterable[Edit]) -> str:
    """The document's text after the edits, which are `checked` first."""
    return "".join(spliced(document.text, checked(document, edits)))


def _held_nearby(change: ProposedEdit) -> str | None:
    sides = (neighbours(change.document, change.run, step) for step in (-1, 1))
    held = (item for item in chain(*sides) if item.id in change.added)
    return next((f"another part of the list has {item.shown}" for item in held), None)


def _style(document: Document, run: NameRun, separator: str | None, warn: Warn | None) -> ListStyle:
    style, where = style_at(document, run.items[0], separator), document.place(run.start)
    advice = 'add a separator to that place in the config, as in separator = ","'
    if not style or ((style.guessed or style.quote) and not warn):
        why = "it holds one target, which does not show how to write several"
        hint = f"Write a second one there. Or, if one string holds the whole list, {advice}."
        raise Refusal(where, why, hint, "no-separator")
    if style.guessed and warn:
        message = f"{where} held one target, so the new ones are joined with {style.gap!r}."
        warn(Notice("guessed-separator", message, f"If that is wrong, {advice}."))
    return style


def _read_back(document: Document, run: NameRun, edit: Edit) -> tuple[Document, NameRun | None]:
    """The lines round the edit as they would be, and the run that has then taken its place."""
    text, first = document.text, min(run.start, edit.start)
    floor = max(0, first - 10 * REACH)
    start = text.find("\n", floor, first) + 1 or floor if floor else 0
    head, foot = text[start : edit.start], text[edit.end : max(run.end, edit.end) + 2 * REACH]
    excerpt = Document(document.path, head + edit.text + foot)
    end = len(head + edit.text) + max(0, run.end - edit.end)
    shift = max(0, first - start - _MARGIN)
    inside = find_tokens(excerpt.text[shift : end + _MARGIN])
    found = [item._replace(start=item.start + shift, end=item.end + shift) for item in inside]
    runs = [*runs_of(excerpt, found)]
    own = [each for each in runs if not excerpt.in_comment(each.start)] or runs
    return excerpt, own[0] if own else None


def _refuse_lost_separator(
    excerpt: Document, lone: NameRun, run: NameRun, separator: str | None, where: str
) -> None:
    """A list may go down to one target only if it would not grow back in another form."""
    style = style_at(excerpt, lone.items[0], separator)
    if not style or run.operator.startswith(("/", "<br")):
        return
    edit = rewrite(excerpt, lone, [lone.items[0].id, "gfx600"], style)
    _, regrown = _read_back(excerpt, lone, edit)
    if regrown and regrown.delimiter and (style.is_known or _form(regrown) == _form(run)):
        return
    hint = "Keep two targets in the list, or make this change by hand."
    if not separator and (not run.lead or run.lead.startswith("--")):
        hint = f"Add separator = '{run.operator or ' '}' to that place in the config."
    why = "with one target it would no longer show how its targets are joined"
    raise Refusal(where, why, hint, "lost-separator")


def _form(run: NameRun) -> tuple[str, str, bool]:
    return run.operator, run.lead.replace(" ", ""), bool(run.items[-1].wrap)
