import os

import pytest

from analysis.errors import Cancelled, UserError
from instrument.drivers import folder
from instrument.drivers.folder import Folder, FolderSettings
from instrument.host import Arrival, Host, SimulatedClock
from instrument.interface import Disconnected


def read_file(path, quantity, unit):
    """A file is whole when it ends in a full stop, and `?` stands for values of no known quantity."""
    text = path.read_text()
    if not text.endswith(".") or ("?" in text and not quantity):
        raise UserError(f"{path.name} is not a spectrum.")
    return [Arrival(path, text)]


@pytest.fixture
def watch(tmp_path):
    (tmp_path / "old.0").write_text("old.")
    feed = Folder(str(tmp_path), Host(SimulatedClock(), read_file=read_file))
    feed.open()
    feed.configure(FolderSettings())
    return feed


def arrivals(feed, seconds=2.0):
    found = []
    for _ in range(round(seconds / feed.poll_interval_s)):
        found += feed.poll()
        feed.host.wait(feed.poll_interval_s)
    return [arrival.sample_id or arrival.problem for arrival in found]


def test_new_files_come_once_in_the_order_saved_and_stay_untouched(watch, tmp_path):
    for second, name in enumerate(["b.0", "a.0", ".hidden", "c.tmp", "soils.h5"]):
        (tmp_path / name).write_text(f"{name}.")
        os.utime(tmp_path / name, (second, second))
    (tmp_path / "inner").mkdir()
    before = sorted(tmp_path.iterdir())
    assert arrivals(watch, 20) == ["b.0.", "a.0."]
    assert sorted(tmp_path.iterdir()) == before


def test_old_files_are_taken_only_on_request(watch):
    assert arrivals(watch) == []
    watch.configure(FolderSettings(existing=True))
    assert arrivals(watch) == ["old."]


def test_a_file_is_not_taken_while_it_grows(watch, tmp_path):
    for length in range(1, 8):
        (tmp_path / "a.0").write_text("." * length)
        assert arrivals(watch, 0.5) == []
    assert arrivals(watch) == ["." * 7]


def test_a_file_that_changes_while_it_is_read_is_read_again(watch, tmp_path):
    def interrupted(path, *options):
        watch.host.read_file = read_file
        found = read_file(path, *options)
        path.write_text("half.whole.")
        return found

    watch.host.read_file = interrupted
    (tmp_path / "a.0").write_text("half.")
    assert arrivals(watch, 5) == ["half.whole."]


def test_a_file_that_never_parses_is_reported_once_and_can_be_put_right(watch, tmp_path):
    (tmp_path / "a.0").write_text("cut")
    (tmp_path / "b.0").write_text("?.")
    assert arrivals(watch) == []
    assert arrivals(watch, 30) == ["a.0 is not a spectrum.", "b.0 is not a spectrum."]
    (tmp_path / "a.0").write_text("cut no more.")
    assert arrivals(watch) == ["cut no more."]
    watch.configure(FolderSettings(quantity="absorbance"))
    assert arrivals(watch) == ["?."]


def test_a_locked_file_is_taken_when_the_lock_lifts(watch, tmp_path):
    def locked(*_):
        raise PermissionError(13, "Permission denied")

    watch.host.read_file = locked
    (tmp_path / "a.0").write_text("a.")
    assert arrivals(watch, 60) == ["a.0: Permission denied."]
    watch.host.read_file = read_file
    assert arrivals(watch) == ["a."]


def test_repeats_are_known_by_content(watch, tmp_path):
    (tmp_path / "a.0").write_text("a.")
    assert arrivals(watch) == ["a."]
    os.utime(tmp_path / "a.0", (5, 5))
    (tmp_path / "copy.0").write_text("a.")
    assert arrivals(watch) == ["copy.0 is a copy of a.0, and was not taken again."]
    (tmp_path / "a.0").write_text("measured again.")
    assert arrivals(watch) == ["measured again."]


def test_a_cancel_loses_no_file(watch, tmp_path):
    for name in "abc":
        (tmp_path / name).write_text(f"{name}.")
    watch.poll()
    watch.host.wait(2)
    watch.host.read_file = lambda *arguments: watch.host.stop.set() or read_file(*arguments)
    first = [arrival.sample_id for arrival in watch.poll()]
    with pytest.raises(Cancelled):
        watch.poll()
    watch.host.read_file = read_file
    watch.host.stop.clear()
    assert len(first) == 1 and sorted(first + arrivals(watch)) == ["a.", "b.", "c."]


def test_limits_of_size(watch, tmp_path, monkeypatch):
    monkeypatch.setattr(folder, "FILE_LIMIT_BYTES", 3)
    (tmp_path / "a.0").write_text("large.")
    assert "Import it instead" in arrivals(watch, 10)[0]
    monkeypatch.setattr(folder, "FOLDER_LIMIT_FILES", 1)
    with pytest.raises(UserError, match="Move old ones"):
        watch.poll()


def test_files_saved_while_the_folder_was_out_of_reach_come_on_reconnecting(watch, tmp_path):
    away = tmp_path.rename(tmp_path.with_name(f"{tmp_path.name}-away"))
    with pytest.raises(Disconnected, match="cannot be read"):
        watch.poll()
    watch.close()
    again = Folder(watch.port, watch.host)
    with pytest.raises(UserError, match="cannot be read"):
        again.open()
    (away / "a.0").write_text("meanwhile.")
    away.rename(tmp_path)
    again.open()
    assert arrivals(again) == ["meanwhile."]
