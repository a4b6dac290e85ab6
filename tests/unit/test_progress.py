from types import SimpleNamespace

from plugins.plugin_utils._ansible import progress


def test_only_a_long_task_shows_progress(monkeypatch):
    clock, lines = [0.0], []
    monkeypatch.setattr(progress, "time", SimpleNamespace(monotonic=lambda: clock[0]))
    monkeypatch.setattr(progress, "Display", lambda: SimpleNamespace(display=lines.append))
    tick = progress.Progress()
    for clock[0] in (1, 2, 16, 17, 40):
        tick("address_pairs", 5)
    assert lines == ["address_pairs: 3 of 5 machines done"]
