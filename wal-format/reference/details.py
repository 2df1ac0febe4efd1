"""What a bundle's details say of its sources and subject, and the rules on those that concern no single attempt."""

from bundle_types import Bundle
from codec import encode
from detail_types import Details, Notes, SourceDetails, Terms
from read_ledger import keyed
from soundness import sound_notes, sound_settings


def terms_of(bundle: Bundle) -> Terms:
    """A bundle of the first format is judged as if its terms were empty."""
    return bundle.details.terms if bundle.details else Terms()


def entries_by_id(bundle: Bundle) -> dict[bytes, SourceDetails]:
    """Of several entries with one id, the last counts."""
    return {entry.id: entry for entry in bundle.details.sources} if bundle.details else {}


def notes_of_sources(bundle: Bundle) -> list[Notes]:
    entries = entries_by_id(bundle)
    return [entries[result.source.id].notes for result in bundle.evidence.results if result.source.id in entries]


def named_settings(bundle: Bundle) -> set[tuple[str, str]]:
    """Each key and value that the evidence gives as its subject."""
    named = {setting for notes in notes_of_sources(bundle) for setting in notes.subject}
    for step in bundle.details.steps if bundle.details else []:
        if step.ending and sound_settings(step.ending.subject.items()):
            named.update(step.ending.subject.items())
    return named


def details_digest(details: Details) -> bytes:
    sources = [
        (entry.id, entry.notes, keyed(b"sealbook measures", b"".join(map(encode, entry.measures))))
        for entry in sorted(details.sources, key=lambda entry: entry.id)
    ]
    steps_digest = bytes(32)
    for step in details.steps:
        steps_digest = keyed(b"sealbook steps", encode((steps_digest, step)))
    return keyed(b"sealbook details", encode((details.terms, sources, steps_digest)))


def check_details(bundle: Bundle) -> set[str]:
    """The rules that are broken."""
    if not (details := bundle.details):
        return set()
    terms, entries = details.terms, entries_by_id(bundle)
    sources = [result.source for result in bundle.evidence.results]
    authorities = {writer.authority for writer in details.seal.circumstances.written_by}
    entries_fit = all(
        source.id in entries and len(entries[source.id].measures) in (0, source.attempts) for source in sources
    )
    broken = {
        "malformed": not entries_fit or not all(map(sound_notes, notes_of_sources(bundle))),
        "other_subject": any(terms.subject.get(key, value) != value for key, value in named_settings(bundle)),
        "wrong_authority": terms.by and authorities - terms.by,
        "receipt_mismatch": details.seal.details_digest != details_digest(details),
        "withheld_attempts": entries.keys() - {source.id for source in sources},
    }
    return {rule for rule, applies in broken.items() if applies}
