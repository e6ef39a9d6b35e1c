"""The file of `--callers`: as people write it, and as it changes under a running server."""

import errno
import json
from pathlib import Path

import pytest

from agentfolder.server.boot.command_line import ServeArguments, as_variables
from agentfolder.server.boot.startup import prepare
from agentfolder.server.codes import ExitCode, StartupError
from tests.support.server.agent_servers import TOKEN
from tests.support.server.callers_files import (
    LISTED,
    authenticator,
    digest,
    logged,
    mount_callers,
    token_entry,
)

AS_JSON = json.dumps({"callers": [token_entry("alice")]}, indent="\t") + "\n"
AS_YAML = (
    f"# Who may call\ncluster:\ncallers:\n- name: alice\n  tokenDigest: {digest('alice-token')}\n"
)
LOCKED_OUT = "the callers of --callers are locked out"


@pytest.mark.parametrize("text", [AS_JSON, AS_YAML], ids=["json", "yaml"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
async def test_it_may_be_written_by_hand(tmp_path, text, encoding):
    (file := tmp_path / "callers").write_text(text, encoding, newline="\r\n")
    async with authenticator(file) as known:
        assert (await known.caller("alice-token")).name == "alice"


async def test_it_may_be_missing_or_empty(environment, tmp_path, caplog):
    file = tmp_path / "callers.json"
    assert prepare(environment(), ServeArguments(callers_file=file))
    async with authenticator(file) as known:
        for take_away in (file.unlink, lambda: file.write_text("\n")):
            file.write_text(AS_JSON)
            assert await known.caller("alice-token")
            take_away()
            assert await known.caller("alice-token") is None
            assert await known.caller(TOKEN) == LISTED
    assert not logged(caplog, LOCKED_OUT)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b'{"callers": [\n', "is neither JSON nor YAML in UTF-8 (line 2)"),
        (b"# caf\xe9\ncallers: []", "is neither JSON nor YAML in UTF-8"),
        (b"[" * 5000, "is nested too deeply"),
        (b"my-secret", "must hold a map with the key callers"),
        (b"version: 2", "version: must be 1"),
        (b"caller: []", 'caller: unknown field; did you mean "callers"?'),
        (b"callers: [{name: a, token: my-secret}]", "callers[0].token: unknown field"),
        (b"callers: [{name: a, tokenDigest: my-secret}]", "tokenDigest: must be sha256: and 64"),
        (None, "is not a regular file"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_malformed_one_stops_the_start(environment, tmp_path, content, words):
    file = tmp_path / "callers"
    file.write_bytes(content) if content else file.mkdir()
    with pytest.raises(StartupError) as failure:
        prepare(environment(), ServeArguments(callers_file=file))
    assert failure.value.exit_code == ExitCode.CONFIGURATION
    [finding] = failure.value.findings
    assert finding.message.startswith(f"--callers {file} ")
    assert words in finding.message
    assert "my-secret" not in finding.message


async def test_a_malformed_change_locks_out_only_named_callers(tmp_path, caplog):
    file = mount_callers(tmp_path, token_entry("alice"), adminTokenDigest=digest("operators"))
    async with authenticator(file) as known:
        mount_callers(tmp_path, token_entry("alice"), {"name": "Bob"})
        for token in ("alice-token", "operators", "alice-token"):
            assert await known.caller(token) is None
        assert await known.caller(TOKEN) == LISTED
        [warning] = logged(caplog, LOCKED_OUT)
        assert "callers[1].name" in warning.error

        mount_callers(tmp_path, token_entry("alice"))
        assert await known.caller("alice-token")


async def test_it_is_read_only_after_a_change_or_a_failure_to_read(tmp_path, monkeypatch):
    def exhausted(_):
        raise OSError(errno.EMFILE, "Too many open files")

    async with authenticator(mount_callers(tmp_path, token_entry("alice"))) as known:
        with monkeypatch.context() as patch:
            patch.setattr(Path, "read_bytes", exhausted)
            assert await known.caller("alice-token")
            mount_callers(tmp_path, token_entry("bob"))
            assert await known.caller("alice-token") is None
        assert await known.caller("bob-token")


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({}, "set exactly one of"),
        (token_entry("odd", serviceAccount={"namespace": "a", "name": "b"}), "set exactly one of"),
        ({"serviceAccount": {"namespace": "a", "name": "b"}}, "no cluster keys"),
        ({"oidc": {"issuer": "http://id.test", "audience": "a"}}, "its issuer is plain http"),
    ],
)
async def test_an_unusable_entry_is_named_and_spares_the_others(tmp_path, caplog, fields, words):
    file = mount_callers(tmp_path, {"name": "odd", **fields}, token_entry("alice"))
    async with authenticator(file) as known:
        assert await known.caller("alice-token")
        assert await known.caller("odd-token") is None
        assert not known.issuers()
    [warning] = logged(caplog, "caller is locked out")
    assert warning.caller == "odd"
    assert words in warning.reason


def test_it_does_not_replace_the_listed_tokens(environment, tmp_path):
    arguments = ServeArguments(callers_file=mount_callers(tmp_path, token_entry("alice")))
    with pytest.raises(StartupError, match="A2A_BEARER_TOKENS holds no token"):
        prepare(environment(A2A_BEARER_TOKENS=None), arguments)


def test_the_callers_of_values_that_need_a_cluster_are_skipped():
    callers = [
        {"name": "alice", "tokenSecretRef": {"name": "tokens", "key": "alice"}},
        {"name": "staff", "oidc": {"issuer": "https://id.test", "audience": "agents"}},
        {"name": "ci", "serviceAccount": {"namespace": "build", "name": "runner"}},
    ]
    assert as_variables({"a2a": {"callers": callers}})[1] == ["a2a.callers alice", "a2a.callers ci"]
