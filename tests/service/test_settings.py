import pytest

from suchlike.settings import service_settings
from suchlike_schemas.errors import InvalidInput


def test_a_flag_beats_the_environment_which_beats_the_file(tmp_path, monkeypatch):
    (file := tmp_path / "serve.toml").write_text('port = 1\nworkers = 1\npublic_fields = ["a, b"]')
    monkeypatch.setenv("SUCHLIKE_PORT", "2")
    monkeypatch.setenv("SUCHLIKE_WORKERS", "2")
    monkeypatch.setenv("SUCHLIKE_CORS_ORIGINS", "https://a.example, http://localhost:3000")
    settings = service_settings({"port": "3", "workers": None}, file)
    assert (settings.port, settings.workers, settings.public_fields) == (3, 2, ["a, b"])
    assert settings.cors_origins == ["https://a.example", "http://localhost:3000"]


def test_the_port_variable_that_kubernetes_sets_is_not_ours(monkeypatch):
    monkeypatch.setenv("SUCHLIKE_PORT", "tcp://192.0.2.1:80")
    assert service_settings({}).port == 8000


@pytest.mark.parametrize(("text", "seconds"), [("90m", 5_400), ("1.5 H", 5_400), ("1d", 86_400)])
def test_the_time_between_rebuilds(text, seconds):
    assert service_settings({"rebuild_every": text}).rebuild_seconds == seconds


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ("prot = 1", "Did you mean 'port'"),
        ("port = 70000", "70000"),
        ("port = ", "Cannot read"),
        ('cors_origins = ["https://a.example/"]', "not an origin"),
        ('secret_keys = ["hush"]', "20 or more"),
        ('secret_keys = [["hush"]]', "20 or more"),
        (f'secret_keys = ["{"hush" * 5}"]\npublic_keys = ["{"hush" * 5}"]', "both"),
        (f'secret_keys = ["{"hush" * 5}"]\nbrowser_keys = ["{"hush" * 5}"]', "both"),
        ('trusted_proxies = ["cdn"]', "not an address"),
        *((f'rebuild_every = "{time}"', "such as 90m") for time in ("6", "0s", "daily", "31d")),
    ],
)
def test_a_bad_setting_is_named_and_a_key_is_not_shown(tmp_path, text, says):
    (file := tmp_path / "serve.toml").write_text(text)
    with pytest.raises(InvalidInput, match=says) as raised:
        service_settings({}, file)
    assert "hush" not in str(raised.value)
