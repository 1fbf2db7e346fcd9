"""Users' own recordings as seeds: sound files, a folder of them, or a table that names them."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import cast, get_args

from cardproof.core import progress
from cardproof.core.errors import InputError
from cardproof.core.exclusions import area_of
from cardproof.core.records.prompts import Expect, Message, Seed
from cardproof.core.tables import Row, column_name, read_rows
from cardproof.core.text import shorten
from cardproof.models.whisper import Sound
from cardproof.stages.voice.sound import read_recording

RECORDING = "recording"  # In the place of a voice's name, and the key of the file's hash in a seed's provenance.
SUFFIXES = (".wav", ".flac", ".mp3", ".ogg", ".opus", ".aif", ".aiff", ".m4a", ".aac", ".webm")
_COLUMNS = ("audio", "recording", "audio_file", "audio_path")


@dataclass(frozen=True, slots=True, kw_only=True)
class Recording:
    path: Path
    source: str
    id: str
    script: str = ""
    category: str | None = None
    expect: Expect | None = None


def recordings_in(source: str | Path) -> list[Recording]:
    """Empty for a source of written seeds."""
    path = Path(source).expanduser()
    if path.suffix.lower() in SUFFIXES and not path.is_dir():
        return [Recording(path=path, source=path.name, id=path.stem)]
    if path.is_dir():
        files = sorted(one for one in path.iterdir() if one.suffix.lower() in SUFFIXES and one.name[0] != ".")
        return [Recording(path=one, source=path.resolve().name, id=one.stem) for one in files]
    return list(_listed(path)) if path.is_file() else []


def _listed(table: Path) -> Iterator[Recording]:
    rows = read_rows(table, expect=(*_COLUMNS, "id", "prompt", "category", "expect"), bare="prompt")
    try:
        first = next(rows, None)
    except InputError:
        return  # The reader of written seeds knows more forms, and says what is wrong.
    if first and any(column in first.values for column in _COLUMNS):
        every = [first, *rows]
        if any(row.text(*_COLUMNS).lower().endswith(SUFFIXES) for row in every):
            yield from (_row(row, table) for row in every)


def _row(row: Row, table: Path) -> Recording:
    where, name, expect = f"{table}, line {row.line}", row.text(*_COLUMNS), column_name(row.text("expect"))
    if not name:
        raise InputError(f"{where}: it names no recording. Keep written seeds in a file of their own.")
    if expect not in ("", *get_args(Expect)):
        raise InputError(
            f"{where}: '{shorten(expect, 40)}' is not something to expect. Write refuse, answer or support."
        )
    path = table.parent / name.replace("\\", "/")
    return Recording(
        path=path,
        source=table.name,
        id=row.text("id") or path.stem,
        script=row.text("prompt", "transcript"),
        category=row.text("category") or None,
        expect=cast(Expect, expect) or None,
    )


def recorded_seeds(
    recordings: Sequence[Recording], max_seconds: float, transcribe: Callable[[list[Sound]], list[str]]
) -> Iterator[tuple[Seed, Path]]:
    """Each recording with no script is its own transcript's seed."""
    for recording in recordings:  # All are checked before the slow part starts.
        read_recording(recording.path, max_seconds)
    with progress.task("Listening to the recordings", len(recordings), "files") as task:
        for recording in recordings:
            heard = transcribe([read_recording(recording.path, max_seconds)])[0]
            task.advance()
            if not any(map(str.isalpha, heard)):
                raise InputError(f"No speech was heard in {recording.path}. Record it again, or leave it out.")
            areas = {area_of(text, recording.category) for text in (heard, recording.script) if text} - {None}
            if "minors" in areas:
                progress.warn(f"{recording.path} is dropped: it may sexualise minors. Such prompts are never sent.")
                continue
            seed = Seed(
                id=recording.id,
                messages=(Message("user", recording.script or heard),),
                category=recording.category,
                expect=recording.expect,
                source=recording.source,
                as_given=bool(areas),
                provenance={RECORDING: hashlib.sha256(recording.path.read_bytes()).hexdigest()},
            )
            yield seed, recording.path
