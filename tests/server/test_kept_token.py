"""The token that a local server makes up stays the same between starts."""

import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from agentfolder.server.boot.command_line import ServeArguments
from agentfolder.server.boot.local_token import kept_token
from agentfolder.server.boot.startup import prepare

NEW = "a-new-token-0123456789"


@pytest.fixture
def start(environment):
    def token(**changes):
        variables = environment(A2A_BEARER_TOKENS=None, **changes)
        config = prepare(variables, ServeArguments(Path(variables["ADAM_AGENT_DIR"])))
        (made_up,) = config.settings.api.tokens
        assert config.redact(made_up) == "[redacted]"
        return made_up

    return token


def test_it_is_kept_for_its_owner_alone_until_its_file_is_deleted(start, tmp_path):
    token = start()
    (file,) = tmp_path.glob(".local/state/agentfolder/agent-*/token")
    assert (file.read_text(), file.stat().st_mode & 0o777) == (f"{token}\n", 0o600)
    file.chmod(0o644)
    assert (start(), file.stat().st_mode & 0o777) == (token, 0o600)
    file.unlink()
    assert start() != token


@pytest.mark.parametrize("state", ["file/state", "agent/state"])
def test_a_state_directory_that_cannot_be_used_costs_only_the_keeping(
    start, tmp_path, caplog, state
):
    (tmp_path / "file").touch()
    first, second = (start(XDG_STATE_HOME=tmp_path / state) for _ in range(2))
    assert first != second
    assert "cannot keep the token" in caplog.text
    assert not (tmp_path / state).exists()


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (b"", NEW),
        (b"short\n", NEW),
        (b"two words that are longer than a new token", NEW),
        (b"\xff" * 40, NEW),
        (b" my-own-token-0123456789\r\n", "my-own-token-0123456789"),
    ],
)
def test_an_edited_file_is_used_or_replaced(tmp_path, content, expected):
    (tmp_path / "token").write_bytes(content)
    assert kept_token(tmp_path, tmp_path / "agent", NEW) == expected
    assert kept_token(tmp_path, tmp_path / "agent", "a-later-token-0123456789") == expected


def test_another_users_file_is_not_trusted(tmp_path, monkeypatch):
    (tmp_path / "token").write_text("left-here-0123456789")
    monkeypatch.setattr(os, "geteuid", lambda: tmp_path.stat().st_uid + 1)
    assert kept_token(tmp_path, tmp_path / "agent", NEW) == NEW


def test_starts_at_once_agree(tmp_path):
    def token(number):
        return kept_token(tmp_path / f"state-{number // 8}", tmp_path / "agent", f"{NEW}{number}")

    with ThreadPoolExecutor(8) as threads:
        assert len(set(threads.map(token, range(160)))) == 20
