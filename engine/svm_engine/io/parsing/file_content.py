"""Chunked reading, decompression and decoding, for prompt cancellation and low peak memory."""

import codecs
import gzip
import io
import zlib
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

import chardet
import numpy as np

from svm_engine.config.file_options import PastedText, TableSource
from svm_engine.core.errors import InputError
from svm_engine.core.progress import ProgressMonitor
from svm_engine.data.limits import MAX_FILE_BYTES, check_file_size

_CHUNK_SIZE = 2**18
_HEAD_LENGTH = 2**22
_HEAD_LINE_COUNT = 200
_ENCODING_SAMPLE_CHUNKS = 16
_GZIP_SIGNATURE = b"\x1f\x8b"
_MAX_GZIP_RATIO = 1032


def iter_chunks(source: TableSource, monitor: ProgressMonitor) -> Iterator[bytes]:
    """Yield the decompressed content of a source.

    Parameters
    ----------
    source : Path or PastedText
        Pasted text is encoded as UTF-8 with a byte order mark.
    monitor : ProgressMonitor

    Raises
    ------
    InputError
        If the file cannot be opened, is damaged or is too large.
    """
    if isinstance(source, PastedText):
        for start in range(0, max(len(source.text), 1), _CHUNK_SIZE):
            monitor.raise_if_cancelled()
            encoding = "utf-8" if start else "utf-8-sig"
            yield source.text[start : start + _CHUNK_SIZE].encode(encoding, "replace")
        return
    try:
        yield from _iter_file_chunks(source, monitor)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"{source.name} is a damaged gzip file. Copy or pack it again.") from error
    except OSError as error:
        raise InputError(f"{source} cannot be opened: {error.strerror}.") from error


def _iter_file_chunks(path: Path, monitor: ProgressMonitor) -> Iterator[bytes]:
    with path.open("rb") as file:
        file_size = path.stat().st_size
        is_gzip = file.peek(2)[:2] == _GZIP_SIGNATURE
        check_file_size(file_size, path.name)
        if is_gzip and file_size * _MAX_GZIP_RATIO > MAX_FILE_BYTES and file_size > 4:
            file.seek(-4, io.SEEK_END)  # An intact gzip file ends with its uncompressed size.
            declared_size = int.from_bytes(file.read(), "little")
            check_file_size(declared_size, path.name, "Unless it is damaged, ")
            file.seek(0)
        stream = gzip.GzipFile(fileobj=file) if is_gzip else file
        byte_count = 0
        while chunk := stream.read(_CHUNK_SIZE):
            byte_count += len(chunk)
            check_file_size(byte_count, path.name)
            monitor.raise_if_cancelled()
            monitor.report_progress(min(file.tell() / file_size, 1) if file_size else 0)
            yield chunk


def iter_text_chunks(
    source: TableSource, encoding: str | None, monitor: ProgressMonitor
) -> Iterator[str]:
    """Stream a source as chunks of complete lines.

    Parameters
    ----------
    source : Path or PastedText
    encoding : str or None
        None detects the encoding in a separate pass.
    monitor : ProgressMonitor
    """
    if not encoding:
        encoding = _detect_encoding(iter_chunks(source, monitor.without_progress()), source.name)
    return _decode_chunks(iter_chunks(source, monitor), encoding)


def peek_head(chunks: Iterator[str]) -> tuple[str, Iterator[str]]:
    """Read enough text for layout detection.

    Parameters
    ----------
    chunks : iterator of str

    Returns
    -------
    head : str
    chunks : iterator of str
        The complete text, including `head`.
    """
    head = ""
    while len(head) < _HEAD_LENGTH and head.count("\n") < _HEAD_LINE_COUNT:
        chunk = next(chunks, "")
        if not chunk:
            break
        head += chunk
    return head, chain([head], chunks)


class LineChunk(NamedTuple):
    """Complete lines in UTF-8, with LF line endings."""

    content: bytes
    line_count: int


class DecodedText:
    """A file's text, which can be consumed once: by iteration, or by popping `chunks`."""

    def __init__(
        self,
        raw_chunks: deque[bytes],
        file_name: str,
        encoding: str | None,
        monitor: ProgressMonitor,
    ) -> None:
        self.encoding = encoding or _detect_encoding(raw_chunks, file_name)
        self._monitor = monitor
        self.chunks: deque[LineChunk] = deque()
        popped_chunks = (raw_chunks.popleft() for _ in range(len(raw_chunks)))
        self.head, texts = peek_head(_decode_chunks(popped_chunks, self.encoding))
        self.line_count = 0
        for text in filter(None, texts):
            monitor.raise_if_cancelled()
            content = text.encode(errors="replace")
            line_count = int(np.count_nonzero(np.frombuffer(content, np.uint8) == ord("\n")))
            if text[-1] != "\n":
                line_count += 1
            self.chunks.append(LineChunk(content, line_count))
            self.line_count += line_count

    def __iter__(self) -> Iterator[str]:
        chunk_count = len(self.chunks)
        while self.chunks:
            self._monitor.report_progress(1 - len(self.chunks) / chunk_count)
            yield self.chunks.popleft().content.decode()


def _decode_chunks(chunks: Iterable[bytes], encoding: str) -> Iterator[str]:
    try:
        b"a".decode(encoding, "replace")  # Rejects codecs that are not text encodings.
        character_decoder = codecs.getincrementaldecoder(encoding)("replace")
        decoder = io.IncrementalNewlineDecoder(character_decoder, translate=True)
        pending_texts = [""]
        for chunk in chain(chunks, [b""]):
            text = decoder.decode(chunk, final=not chunk)
            for control_character in "\0\ufeff\x1a":
                if control_character in text:
                    text = text.replace(control_character, "")
            complete_lines, newline, partial_line = text.rpartition("\n")
            if newline:
                yield "".join((*pending_texts, complete_lines, newline))
                pending_texts.clear()
            pending_texts.append(partial_line)
    except (LookupError, UnicodeError) as error:
        raise InputError(f"The file cannot be read as '{encoding}'. Try utf-8.") from error
    yield "".join(pending_texts)


def _detect_encoding(chunks: Iterable[bytes], file_name: str) -> str:
    chunks = iter(chunks)
    first_chunk = next(chunks, b"")
    non_ascii_chunks = (chunk for chunk in chain([first_chunk], chunks) if not chunk.isascii())
    sample = b"".join(islice(non_ascii_chunks, _ENCODING_SAMPLE_CHUNKS)) or first_chunk
    era = chardet.EncodingEra.MODERN_WEB
    encoding = chardet.detect(sample, encoding_era=era, max_bytes=len(sample) + 1)["encoding"]
    if encoding is None:
        raise InputError(
            f"{file_name} is neither text nor a workbook. Save the table as CSV or .xlsx in the "
            "program that made it, and open that."
        )
    return encoding
