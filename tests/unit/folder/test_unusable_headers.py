"""A header that cannot work is a finding at its line, and its value is never shown."""

import json

import pytest

from agentfolder.folder.requirements import Runtime
from tests.support.inputs.folder_reports import adam, brief, markdown, report_of

URL = "https://mcp.example.com/"


def in_adam(headers):
    server = {"type": "http", "url": URL, "headers": headers}
    return adam() | {"mcp.json": {"mcpServers": {"docs": server}}}, "mcp.json:7"


def in_claude(headers):
    server = {"type": "http", "url": URL, "headers": headers, "allowedTools": ["a"]}
    return {"AGENTS.md": "Hi.", ".mcp.json": {"mcpServers": {"docs": server}}}, ".mcp.json:7"


def in_a3s(headers):
    lines = "".join(f"\n  {json.dumps(k)}: {json.dumps(v)}" for k, v in headers.items())
    tool = markdown(f"kind: mcp\nname: docs\ntransport: http\nurl: {URL}\nheaders:{lines}")
    return {"instructions.md": "Hi.", "tools/docs.md": tool}, "tools/docs.md:7"


every_format = pytest.mark.parametrize("folder", [in_adam, in_claude, in_a3s])


@every_format
@pytest.mark.parametrize(
    ("name", "value", "severity", "cause"),
    [
        ("Authorization", "Bearer ", "warning", "no credential"),
        ("Authorization", "bearer\xa0", "warning", "no credential"),
        ("Authorization", 'Basic ""', "warning", "no credential"),
        ("X-Api-Key", " ", "warning", "no value"),
        ("Authorization", "Bearer\xa0${T}", "warning", "U+00A0 (no-break space)"),
        ("Authorization", "Bearer ${T}\u200b", "warning", "zero width space"),
        ("Authorization", "\u201cBearer ${T}\u201d", "warning", "quotation mark"),
        ("X-A", "kiwi\u00e9", "warning", "a character, which is not ASCII"),
        ("X-A", "kiwi\x85", "warning", "not ASCII"),
        ("Authorization", "Bearer${T}", "warning", "no space"),
        ("Authorization", "Bearer Bearer ${T}", "warning", "twice"),
        ("Authorization", "Bearer ${T}\tkiwi", "warning", "space inside"),
        ("Authorization", 'Bearer "${T}"', "warning", "holds quotes"),
        ("Authorization", "'Bearer ${T}'", "warning", "holds quotes"),
        ("Authorization", "Bearer: ${T}", "warning", "colon"),
        ("Authorization", "Authorization: Bearer ${T}", "warning", "header's name"),
        ("Content-Length", "0", "warning", "client itself"),
        ("X-A", "kiwi\r\nX-B: b", "error", "line break"),
        ("X-A\xa0", "a", "error", "invalid name"),
        ("Authorization: kiwi", "${T}", "error", "invalid name"),
    ],
)
def test_a_fault_in_the_file(folder, name, value, severity, cause):
    files, place = folder({name: value})
    findings = report_of(files).findings
    assert brief(findings) == [f"{severity} InvalidHeader {place}"]
    assert cause in findings[0].message
    assert "kiwi" not in findings[0].message


@pytest.mark.parametrize(
    ("name", "value", "cause"),
    [
        ("Authorization", "Bearer ${T:-}", 'no credential while "T" is unset'),
        ("X-Api-Key", "${T:- }", 'no credential while "T" is unset'),
        ("X-Team", "${T:-caf\u00e9}", "not ASCII"),
        ("X-Team", "${T:-}", None),
        ("Authorization", "${SCHEME:-Bearer} ${T}", None),
    ],
)
def test_a_default_counts_as_the_value(name, value, cause):
    messages = [finding.message for finding in report_of(in_adam({name: value})[0]).findings]
    assert [cause in message for message in messages] == [True] * bool(cause)


@every_format
def test_a_name_that_differs_only_in_case_is_a_repeat(folder):
    [finding] = report_of(folder({"X-A": "a", "x-a": "b"})[0]).findings
    assert (finding.severity, finding.line, "twice" in finding.message) == ("warning", 8, True)


def test_a_final_line_break_in_json_is_an_error():
    files, place = in_adam({"Authorization": "Bearer ${T}\n"})
    assert brief(report_of(files).findings) == [f"error InvalidHeader {place}"]


def test_headers_beside_an_a3s_transport_map_are_not_sent():
    tool = f"kind: mcp\nname: a\ntransport: {{type: http, url: '{URL}'}}\nheaders: {{X-A: a}}"
    findings = report_of({"instructions.md": "Hi.", "tools/a.md": markdown(tool)}).findings
    assert brief(findings) == ["warning MisplacedKey tools/a.md:5"]


@every_format
@pytest.mark.parametrize(
    ("written", "content", "cause"),
    [
        ("Bearer ${T}", "kiwi\n", None),
        ("Bearer ${T}", None, None),
        ("${T}", " Bearer kiwi", None),
        ("Bearer ${T}", "\ufeffkiwi", "U+FEFF"),
        ("Bearer ${T}", "kiwi\nkiwi", "line break"),
        ("Bearer ${T}", "Bearer kiwi", "twice"),
        ("Bearer ${T}", '"kiwi"', "holds quotes"),
        ("${T}", 'Token token="kiwi"', None),
        ("${T}", "Bearer \n", "no credential"),
        ("${T}", "Bearer\xa0kiwi", "no-break space"),
        ("${T}:kiwi", "user\n", "line break"),
    ],
)
def test_a_fault_in_a_variable(folder, written, content, cause):
    files, place = folder({"Authorization": written})
    needs = report_of(files).requirements
    findings = needs.unmet(
        runtime=Runtime.BUILTIN, granted=(), environment={"T": content}, model_given=True
    )
    assert brief(findings) == [f"warning VariableInvalid {place}"] * bool(cause)
    assert all(cause in finding.message and '"T"' in finding.message for finding in findings)
    assert "kiwi" not in repr((findings, needs))
