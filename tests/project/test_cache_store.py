import os
import random
import resource
import signal
import sqlite3
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from tonespell.project.cache import store as store_module
from tonespell.project.cache.store import CacheStore

ENTRIES = {b"key %d" % index: b"value %d " % index * 20 for index in range(200)}


def find_database(root):
    [path] = root.glob("*/entries.sqlite")
    return path


def execute_sql(path, script):
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(script)


@pytest.fixture
def database(cache_root):
    CacheStore().write_entries(ENTRIES)
    return find_database(cache_root)


def test_entries_persist_without_their_keys(database):
    assert CacheStore().read_entries([*ENTRIES, b"other"]) == ENTRIES
    assert b"key " not in database.read_bytes()


def test_hits_write_nothing(database):
    content = database.read_bytes()
    assert CacheStore().read_entries(ENTRIES) == ENTRIES
    assert database.read_bytes() == content


def test_size_is_bounded_and_entries_in_use_are_kept(cache_root):
    max_bytes, value = 200_000, bytes(500)
    store = CacheStore(max_bytes)
    store.write_entries({b"used": value, b"unused": value, b"oversized": bytes(max_bytes)})
    for batch_index in range(100):
        store.write_entries({b"%d %d" % (batch_index, index): value for index in range(20)})
        assert store.read_entries([b"used", b"oversized"]) == {b"used": value}
    assert store.read_entries([b"unused", b"99 0"]) == {b"99 0": value}
    assert find_database(cache_root).stat().st_size < 1.2 * max_bytes


def flip_bits(content, rng):
    for _ in range(rng.choice([1, 5, 100])):
        # Most of the structure is in the header, the schema and the start of each page.
        page_offset = rng.randrange(0, len(content), 4096) + rng.randrange(16)
        offset = rng.choice([rng.randrange(120), rng.randrange(3900, 4096), page_offset, rng.randrange(len(content))])
        content[offset] ^= 1 << rng.randrange(8)


def truncate_content(content, rng):
    del content[rng.randrange(len(content)) :]


def overwrite_page(content, rng):
    start = rng.randrange(0, len(content), 4096)
    content[start : start + 4096] = rng.choice([bytes, rng.randbytes])(4096)


@pytest.mark.parametrize(("damage", "count"), [(flip_bits, 100), (truncate_content, 10), (overwrite_page, 10)])
def test_damage_never_gives_a_wrong_value_and_is_repaired(database, damage, count):
    original = database.read_bytes()
    for seed in range(count):
        damage(content := bytearray(original), random.Random(seed))
        database.write_bytes(content)
        for _ in range(2):  # A write may be the first to find the damage, and the new database lacks the earlier hits.
            hits = (store := CacheStore()).read_entries(ENTRIES)
            assert hits.items() <= ENTRIES.items(), seed
            store.write_entries({key: value for key, value in ENTRIES.items() if key not in hits})
        store.write_entries({b"new": b"value"})
        hits = CacheStore().read_entries([*ENTRIES, b"new"])
        assert hits in (ENTRIES | {b"new": b"value"}, {b"new": b"value"}), seed


@pytest.mark.parametrize(
    "script",
    [
        "UPDATE entries SET value = x'5b5d'",
        "UPDATE entries SET value = 1, mac = NULL",
        "UPDATE entries SET (mac, value) = (SELECT mac, value FROM entries AS other WHERE other.rowid < entries.rowid)",
        "DROP TABLE entries; CREATE TABLE entries (other)",
        "DROP TABLE entries; CREATE VIEW entries (rowid, digest, mac, value) AS SELECT 1, 1, 1, 1",
    ],
)
def test_modified_rows_are_misses_and_are_replaced(database, script):
    execute_sql(database, script)
    store = CacheStore()
    assert store.read_entries(ENTRIES) == {}
    store.write_entries(ENTRIES)
    assert CacheStore().read_entries(ENTRIES) == ENTRIES


def test_database_of_another_secret_has_no_hits_and_is_deleted(cache_root, database, monkeypatch):
    content = database.read_bytes()
    monkeypatch.setenv("TONESPELL_CACHE_SECRET", "other")
    assert CacheStore().read_entries(ENTRIES) == {}
    assert not database.parent.exists()
    find_database(cache_root).write_bytes(content)
    assert CacheStore().read_entries(ENTRIES) == {}


def test_concurrent_stores_lose_no_entry(monkeypatch):
    monkeypatch.setattr(store_module, "_LOCK_TIMEOUT_SECONDS", 60)

    def write_and_read(worker_index):
        store = CacheStore()
        for key in list(ENTRIES)[worker_index::4]:
            store.write_entries({key: ENTRIES[key]})
            assert store.read_entries([key]) == {key: ENTRIES[key]}

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(write_and_read, range(4)))
    assert CacheStore().read_entries(ENTRIES) == ENTRIES


def test_locked_database_is_kept_and_not_retried(database, monkeypatch):
    monkeypatch.setattr(store_module, "_LOCK_TIMEOUT_SECONDS", 0)
    with closing(sqlite3.connect(database)) as connection:
        connection.execute("BEGIN EXCLUSIVE")
        store = CacheStore()
        assert store.read_entries(ENTRIES) == {}
    assert store.read_entries(ENTRIES) == {}
    assert CacheStore().read_entries(ENTRIES) == ENTRIES


def test_sigkill_within_a_transaction_loses_only_that_transaction(database):
    script = """
import os, signal
from tonespell.project.cache import store
store._get_used_bytes = lambda _: os.kill(os.getpid(), signal.SIGKILL)
store.CacheStore().write_entries({b"key %d" % index: bytes(50_000) for index in range(200)})
"""
    original_size = database.stat().st_size
    assert subprocess.run([sys.executable, "-c", script]).returncode == -signal.SIGKILL
    assert database.stat().st_size > original_size
    assert stat.S_IMODE(database.with_name("entries.sqlite-journal").stat().st_mode) == 0o600
    assert CacheStore().read_entries(ENTRIES) == ENTRIES


def test_failed_write_keeps_the_entries(database):
    store, limits = CacheStore(), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (database.stat().st_size, limits[1]))
    try:
        store.write_entries({b"large": bytes(100_000)})
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert store.read_entries([*ENTRIES, b"large"]) == ENTRIES


def test_read_only_database_is_still_read(database, monkeypatch):
    """Modes do not restrict root, so the connection and the access check simulate a read-only file system."""
    connect = sqlite3.connect
    monkeypatch.setattr(sqlite3, "connect", lambda path, **rest: connect(f"{path.as_uri()}?mode=ro", uri=True, **rest))
    monkeypatch.setattr(os, "access", lambda *_: False)
    (store := CacheStore()).write_entries({b"new": b"value"})
    assert store.read_entries([*ENTRIES, b"new"]) == ENTRIES


def test_unusable_directory_disables_the_store(cache_root):
    cache_root.write_bytes(b"a file")
    (store := CacheStore()).write_entries(ENTRIES)
    assert store.read_entries(ENTRIES) == {}
    assert cache_root.read_bytes() == b"a file"
