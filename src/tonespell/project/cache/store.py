"""A bounded, authenticated key-value store in SQLite. No failure of the store reaches its caller."""

import hmac
import os
import sqlite3
import weakref
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from hashlib import blake2b, sha256
from itertools import batched
from pathlib import Path

from tonespell.project.cache.directory import ensure_private_file, load_secret, prepare_directory

MAX_CACHE_BYTES = 256 << 20
_DATABASE_FILE = "entries.sqlite"
_DIGEST_BYTES = 16
#: A transaction takes milliseconds, so a lock that is held for longer belongs to a suspended process.
_LOCK_TIMEOUT_SECONDS = 1.0
_QUERY_BATCH_SIZE = 500
#: These errors come from the environment. Any other means that the database is damaged.
_ENVIRONMENT_ERRORS = ("BUSY", "LOCKED", "FULL", "IOERR", "CANTOPEN", "PERM", "NOLFS", "READONLY_")
#: The fraction of the entries that one eviction deletes, and the fraction that a read moves to the end of the queue.
_EVICTION_RATIO, _REFRESH_RATIO = 0.125, 0.5


class CacheStore:
    """Opens its database at first use, and is not thread-safe.

    A row holds a keyed hash of its key, and a MAC of its key and value. Rows are evicted in order of rowid.
    """

    def __init__(self, max_bytes: int = MAX_CACHE_BYTES) -> None:
        self._max_bytes = max_bytes
        self._connection: sqlite3.Connection | None = None
        self._path: Path | None = None
        self._hash_key = b""
        self._is_readable = self._is_writable = True

    def read_entries(self, keys: Iterable[bytes]) -> dict[bytes, bytes]:
        """Return the value of each key in `keys` that has an intact entry."""
        keys, entries, expiring_keys = list(keys), dict[bytes, bytes](), list[bytes]()

        def select_rows(connection: sqlite3.Connection) -> None:
            is_filling = _get_used_bytes(connection) > _REFRESH_RATIO * self._max_bytes
            max_expiring_rowid = _interpolate_rowid(connection, _REFRESH_RATIO) if is_filling else 0
            for batch in batched(keys, _QUERY_BATCH_SIZE, strict=False):
                keys_by_digest = {self._hash_bytes(b"key", key): key for key in batch}
                placeholders = ",".join("?" * len(keys_by_digest))
                query = f"SELECT rowid, digest, mac, value FROM entries WHERE digest IN ({placeholders})"
                for rowid, digest, mac, value in connection.execute(query, list(keys_by_digest)).fetchall():
                    if digest in keys_by_digest and self._is_authentic(digest, mac, value):
                        entries[keys_by_digest[digest]] = value
                        if rowid <= max_expiring_rowid:
                            expiring_keys.append(keys_by_digest[digest])

        if keys and self._is_readable:
            self._is_readable = self._run_operation(select_rows)
        self.write_entries({key: entries[key] for key in expiring_keys})
        return entries

    def write_entries(self, entries: Mapping[bytes, bytes]) -> None:
        def insert_rows(connection: sqlite3.Connection) -> None:
            max_value_bytes = _EVICTION_RATIO * self._max_bytes
            values = {self._hash_bytes(b"key", key): value for key, value in entries.items()}
            rows = [
                (digest, self._hash_bytes(b"mac", digest + value), value)
                for digest, value in values.items()
                if len(value) <= max_value_bytes
            ]
            with connection:
                connection.execute("BEGIN IMMEDIATE")
                connection.executemany("REPLACE INTO entries VALUES (?, ?, ?)", rows)
                while _get_used_bytes(connection) > self._max_bytes:
                    max_rowid = _interpolate_rowid(connection, _EVICTION_RATIO)
                    if not connection.execute("DELETE FROM entries WHERE rowid <= ?", [max_rowid]).rowcount:
                        raise sqlite3.DatabaseError("the pages in use belong to no row")

        if entries and self._is_readable and self._is_writable:
            self._is_writable = self._run_operation(insert_rows)

    def _run_operation(self, operation: Callable[[sqlite3.Connection], None]) -> bool:
        """Return whether `operation` succeeded. If it finds damage, it runs once more, on a new database."""
        for _ in range(2):
            try:
                operation(self._connection or self._open_database())
                return True
            except OSError:
                break
            except (sqlite3.Error, ValueError, MemoryError) as error:  # A message may quote a damaged schema's bytes.
                if self._connection:
                    self._connection.close()
                    self._connection = None
                if not self._path or not _indicates_damage(error, self._path):
                    break
                for path in (self._path, f"{self._path}-journal"):
                    with suppress(OSError):
                        os.unlink(path)
        return False

    def _open_database(self) -> sqlite3.Connection:
        secret = load_secret()
        self._path, self._hash_key = prepare_directory(secret) / _DATABASE_FILE, sha256(secret).digest()
        ensure_private_file(self._path)  # The journal inherits its mode.
        self._connection = connection = sqlite3.connect(self._path, timeout=_LOCK_TIMEOUT_SECONDS, isolation_level=None)
        weakref.finalize(self, connection.close)
        connection.setconfig(sqlite3.SQLITE_DBCONFIG_ENABLE_TRIGGER, False)
        connection.setconfig(sqlite3.SQLITE_DBCONFIG_ENABLE_VIEW, False)
        # The journal survives a killed process without fsync. After a power failure, the database may be rebuilt.
        connection.execute("PRAGMA synchronous = OFF")
        connection.execute("PRAGMA cell_size_check = ON")
        connection.execute("CREATE TABLE IF NOT EXISTS entries (digest BLOB PRIMARY KEY, mac BLOB, value BLOB)")
        return connection

    def _hash_bytes(self, purpose: bytes, data: bytes) -> bytes:
        return blake2b(data, digest_size=_DIGEST_BYTES, key=self._hash_key, person=purpose).digest()

    def _is_authentic(self, digest: bytes, mac: object, value: object) -> bool:
        """A damaged row may have columns of any type."""
        if not isinstance(mac, bytes) or not isinstance(value, bytes):
            return False
        return hmac.compare_digest(mac, self._hash_bytes(b"mac", digest + value))


def _indicates_damage(error: Exception, path: Path) -> bool:
    name = getattr(error, "sqlite_errorname", "").removeprefix("SQLITE_")
    if name == "READONLY":  # A damaged header can also make SQLite refuse to write.
        return os.access(path, os.W_OK)
    return not name.startswith(_ENVIRONMENT_ERRORS)


def _get_used_bytes(connection: sqlite3.Connection) -> int:
    names = ("page_count", "freelist_count", "page_size")
    page_count, free_page_count, page_bytes = (connection.execute(f"PRAGMA {name}").fetchall()[0][0] for name in names)
    return int((page_count - free_page_count) * page_bytes)


def _interpolate_rowid(connection: sqlite3.Connection, ratio: float) -> int:
    """Return the rowid at `ratio` of the range from the oldest row to the newest."""
    query = "SELECT (SELECT min(rowid) FROM entries), (SELECT max(rowid) FROM entries)"
    [(oldest, newest)] = connection.execute(query).fetchall()
    return 0 if oldest is None else oldest + int(ratio * (newest - oldest))
