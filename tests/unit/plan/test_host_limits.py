"""No address of an Agent or its folder gets past its profile's `limits.hosts`."""

import json
import re

import pytest
import yaml

from agentfolder.api.profile import ProfileError, load_profiles
from agentfolder.plan.names import VALUES
from agentfolder.plan.status.findings import summary
from tests.support.cli.command_line import ROOT
from tests.support.inputs.manifests import (
    MODEL,
    agent,
    configmap,
    env_of,
    from_secret,
    key_ref,
    mcp_json,
    secret,
)
from tests.support.inputs.previews import errors, preview, the, warnings

LIMITS = {"hosts": ["*.example.com"]}
LISTED, OTHER = "https://mcp.example.com/mcp", "https://other.test/mcp"
URL_LINE = 5


def with_server(url, headers=None, mcp=None, **spec):
    files = {"mcp.json": mcp_json(type="http", url=url, headers=headers or {})}
    return agent(files=files, mcp={"allowURLVars": True, **(mcp or {})}, **spec)


def with_servers(names, url, **spec):
    """All on one line."""
    servers = json.dumps({"mcpServers": {name: {"type": "http", "url": url} for name in names}})
    files = {"CLAUDE.md": "Answer.", ".mcp.json": servers}
    return agent(folder={"files": files, "format": "claude-code"}, **spec)


def with_remote(url):
    return agent(files={"subagents/expert.md": f"---\ndescription: Knows.\na2a: {url}\n---\n"})


def a3s(*settings, **spec):
    lines = ['default_model = "openai/m"', 'providers "openai" {', 'api_key = "k"', *settings]
    acl = "\n".join([*lines, 'models "m" {}', "}"])
    files = {"agent.acl": acl, "instructions.md": "Answer."}
    return agent(**{"folder": {"files": files}, "model": None, **spec})


def project(url, settings=None, **spec):
    files = {"CLAUDE.md": "Answer.", ".mcp.json": mcp_json(type="http", url=url)}
    files[".claude/settings.json"] = json.dumps({"env": settings or {}})
    folder = {"files": files, "format": "claude-code"}
    return agent(folder=folder, **{"mcp": {"allowURLVars": True}, **spec})


def env(**values):
    return [{"name": name, "value": value} for name, value in values.items()]


def of_the_pod(name, path):
    return {"name": name, "valueFrom": {"fieldRef": {"fieldPath": path}}}


def override(**fields):
    return {"servers": {"docs": fields}}


def staff(issuer):
    return {"callers": [{"name": "staff", "oidc": {"issuer": issuer, "audience": "agents"}}]}


def refused(result):
    return [each.place for each in result.findings if each.code == "HostNotAllowed"]


def limits_in(holder):
    return json.loads(holder["spec"]["template"]["metadata"]["annotations"][VALUES])["limits"]


IN_THE_FILE = f"mcp.json:{URL_LINE}"
# Each makes an Agent of an address, and says where that address is written.
PLACES = {
    "model": (lambda url: agent(model=MODEL | {"baseURL": url}), "spec.model.baseURL"),
    "server": (with_server, IN_THE_FILE),
    "remote agent": (with_remote, "subagents/expert.md:3"),
    "folder's model": (lambda url: a3s(f'base_url = "{url}"'), "agent.acl:4"),
    "folder's model, by a variable": (
        lambda url: a3s('base_url = env("URL")', env=env(URL=url)),
        "agent.acl:4",
    ),
    "variable": (lambda url: with_server("${URL}", env=env(URL=url)), IN_THE_FILE),
    "default": (lambda url: with_server(f"${{URL:-{url}}}"), IN_THE_FILE),
    "default of an empty variable": (
        lambda url: with_server(f"${{URL:-{url}}}", env=env(URL="")),
        IN_THE_FILE,
    ),
    "variable over a default": (
        lambda url: with_server(f"${{URL:-{LISTED}}}", env=env(URL=url)),
        IN_THE_FILE,
    ),
    "variable in a variable": (
        lambda url: with_server("${URL}", env=env(FIRST=url, URL="$(FIRST)")),
        IN_THE_FILE,
    ),
    "folder's own variable": (lambda url: project("${URL}", {"URL": url}), f".{IN_THE_FILE}"),
    "override": (
        lambda url: with_server(LISTED, mcp=override(url=url)),
        "spec.mcp.servers.docs.url",
    ),
    "override, by a variable": (
        lambda url: with_server(LISTED, mcp=override(url="${URL}"), env=env(URL=url)),
        "spec.mcp.servers.docs.url",
    ),
    "filled-in server": (
        lambda url: project("", mcp=override(url=url)),
        "spec.mcp.servers.docs.url",
    ),
    "Host header": (lambda url: with_server(LISTED, {"HOST": url.split("/")[2]}), "mcp.json:7"),
    "Host header of an override": (
        lambda url: with_server(LISTED, mcp=override(headers={"host": url.split("/")[2]})),
        "spec.mcp.servers.docs.headers",
    ),
    "issuer": (lambda url: agent(a2a=staff(url)), "spec.a2a.callers[0].oidc.issuer"),
    **{
        name: (lambda url, name=name: agent(env=env(**{name: url})), "spec.env")
        for name in (
            *("HTTPS_PROXY", "http_proxy", "All_Proxy"),
            *("OTEL_EXPORTER_OTLP_ENDPOINT", "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT"),
        )
    },
}


@pytest.mark.parametrize("place", PLACES)
@pytest.mark.parametrize(
    "url",
    [OTHER, "https://OTHER.Test./mcp", "https://203.0.113.9/mcp", "https://a.example.com.test/"],
)
def test_an_unlisted_host_is_refused_where_it_is_written(place, url):
    make, written = PLACES[place]
    result = preview(make(url), limits=LIMITS)
    assert (errors(result), refused(result)) == (["HostNotAllowed"], [written])
    assert result.plan.problems[0].reason == "ProfileViolation"
    assert result.findings[0].message.endswith("limits.hosts allows: *.example.com")
    assert not errors(preview(make(url)))


@pytest.mark.parametrize("place", PLACES)
@pytest.mark.parametrize("url", [LISTED, "https://MCP.Example.com.:8443/mcp"])
def test_a_listed_host_is_allowed(place, url):
    assert the("Deployment", preview(PLACES[place][0](url), limits=LIMITS))


@pytest.mark.parametrize(
    "manifest",
    [
        with_server("https://mcp.example.com@other.test/mcp"),
        with_server("https://mcp.example.com${REST}", env=env(REST="@other.test/")),
        with_server("https://mcp.example.com${REST}", env=env(REST=".other.test/")),
        with_server("https://${TEAM}.example.com/", env=env(TEAM="other.test/")),
        with_server("https://${TEAM}.example.com/", env=env(TEAM="other.test\\@a")),
        with_server("https://other.test${PATH:-.example.com}"),
        with_server("${URL}", env=[of_the_pod("URL", "metadata.annotations['url']")]),
        with_server("https://${IP}.other.test/", env=[of_the_pod("IP", "status.hostIP")]),
        with_server("https://b\u00fccher.example.com/"),
        project("https://other.test${CLAUDE_PROJECT_DIR:-.example.com}"),
        agent(env=env(HTTPS_PROXY="other.test:3128")),
        agent(env=env(HTTPS_PROXY="http://$(LATER).example.com", LATER="proxy")),
        agent(env=env(A="a.example.com/", HTTPS_PROXY="http://$(@$(A)@other.test")),
        with_servers(["a:1", "a:2"], OTHER, mcp={"servers": {"a:1": {"disabled": True}}}),
        a3s(),
    ],
)
def test_no_spelling_gets_past(manifest):
    result = preview(manifest, limits=LIMITS)
    assert len(refused(result)) == 1
    assert result.plan.problems[0].reason == "ProfileViolation"


@pytest.mark.parametrize(
    "manifest",
    [
        with_server(OTHER, mcp=override(url=LISTED)),
        with_server(OTHER, mcp=override(disabled=True)),
        with_server(LISTED + "?team=${TEAM}", env=[of_the_pod("TEAM", "metadata.name")]),
        with_server("https://${NS}.example.com", env=[of_the_pod("NS", "metadata.namespace")]),
        with_server("https://mcp-${STAGE:-live}.example.com/"),
        project("https://${UNSET}/mcp"),
        project(""),
        a3s(f'base_url = "{OTHER}"', model=MODEL),
        agent(env=env(HTTPS_PROXY="", NO_PROXY="other.test", HOMEPAGE=OTHER)),
        *(
            agent(env=[of_the_pod("IP", "status.hostIP"), *env(OTEL_EXPORTER_OTLP_ENDPOINT=url)])
            for url in ("$(IP):4318", "http://[$(IP)]:4318")
        ),
    ],
)
def test_what_leads_to_no_unlisted_host_is_allowed(manifest):
    assert the("Deployment", preview(manifest, limits=LIMITS))


@pytest.mark.parametrize("text", ["mcp server", "sk-a-key-in-the-wrong-place"])
def test_a_malformed_url_stays_the_folders_error_and_is_not_shown(text):
    result = preview(with_server(text), limits=LIMITS)
    assert errors(result) == ["InvalidUrl"]
    assert text not in repr(result.findings)


def test_only_so_many_findings_repeat_the_list():
    remote = f"---\ndescription: Knows.\na2a: {OTHER}\n---\n"
    result = preview(agent(files={f"subagents/s{n}.md": remote for n in range(150)}), limits=LIMITS)
    assert errors(result).count("HostNotAllowed") == 100
    assert errors(result).count("TooManyFindings") == 1


def test_a_written_host_is_named_and_a_secrets_is_not():
    (written,) = preview(with_server(OTHER), limits=LIMITS).findings[:1]
    assert 'does not allow "other.test", the host of server "docs"' in written.message
    manifest = with_server("${URL}", env=[from_secret("URL", "docs", "url")])
    result = preview(manifest, secret("docs", url=OTHER), limits=LIMITS)
    assert refused(result) == [IN_THE_FILE]
    assert 'the host of server "docs" in the variable "URL"' in result.findings[0].message
    assert "other.test" not in repr(result.findings)


@pytest.mark.parametrize(
    "spec",
    [{"env": [from_secret("URL", "docs", "url")]}, {"envFrom": [{"secretRef": {"name": "docs"}}]}],
)
def test_a_secret_that_is_not_at_hand_is_a_warning(spec):
    result = preview(with_server(f"${{URL:-{OTHER}}}", **spec), limits=LIMITS)
    assert not errors(result)
    assert "HostNotChecked" in warnings(result)


def test_a_config_map_that_is_late_is_no_violation():
    source = {"configMapKeyRef": key_ref("docs", "url")}
    manifest = with_server("${URL}", env=[{"name": "URL", "valueFrom": source}])
    assert errors(preview(manifest, limits=LIMITS)) == ["ConfigMapNotFound"]


def test_env_from_is_checked_and_passed_on_key_by_key():
    manifest = agent(envFrom=[{"configMapRef": {"name": "net"}, "prefix": "HTTPS_"}])
    result = preview(manifest, configmap("net", {"PROXY": OTHER}), limits=LIMITS)
    assert refused(result) == ["spec.envFrom"]
    allowed = the(
        "Deployment", preview(manifest, configmap("net", {"PROXY": LISTED}), limits=LIMITS)
    )
    assert "HTTPS_PROXY" in env_of(allowed)
    assert "envFrom" not in json.dumps(allowed)


@pytest.mark.parametrize(
    "name", ["LOCALDOMAIN", "HOSTALIASES", "ADAM_EXTRA_MCP_FILE", "PYTHONPATH"]
)
def test_a_variable_that_gets_around_the_list_is_refused(name):
    assert errors(preview(agent(env=env(**{name: "x"})), limits=LIMITS)) == ["VariableNotAllowed"]


def test_variables_that_double_each_other_stay_small():
    doubling = env(V0="x", **{f"V{n}": f"$(V{n - 1})" * 2 for n in range(1, 200)})
    assert refused(preview(with_server("https://${V199}", env=doubling), limits=LIMITS))


def test_the_profiles_own_addresses_need_no_glob_and_open_nothing_else():
    defaults = {
        "model": MODEL | {"baseURL": "https://llm.test/v1"},
        "env": env(HTTPS_PROXY="http://proxy.test:3128"),
        "mcp": override(url="https://docs.test/mcp"),
        "a2a": staff("https://id.test"),
    }
    result = preview(with_server(OTHER, model=None), defaults=defaults, limits=LIMITS)
    hosts = ["*.example.com", "docs.test", "id.test", "llm.test", "proxy.test"]
    assert limits_in(the("Deployment", result)) == {"hosts": hosts}
    assert refused(preview(with_remote("https://llm.test/x"), defaults=defaults, limits=LIMITS))


def test_a_default_with_a_variable_is_the_agents_address():
    manifest = with_server(LISTED, env=env(URL=OTHER))
    assert refused(preview(manifest, defaults={"mcp": override(url="${URL}")}, limits=LIMITS))


def test_test_pods_get_the_list_too():
    result = preview(agent(tests={}), limits=LIMITS)
    (job,) = (body for body in result.test_objects if body["kind"] == "Job")
    assert limits_in(job) == LIMITS


def test_the_adam_runtime_is_checked_and_warned_of():
    adam = {"runtime": {"type": "adam"}, "database": {"urlSecretRef": key_ref("db", "url")}}
    assert refused(preview(with_server(OTHER, **adam), limits=LIMITS)) == [IN_THE_FILE]
    result = preview(with_server(LISTED, **adam), limits=LIMITS)
    assert (errors(result), warnings(result)) == ([], ["HostNotChecked"])


@pytest.mark.parametrize(
    "glob", ["https://a.test", "a.test:443", "a.test/v1", "10.0.0.0/8", "a.test, b.test", ""]
)
def test_a_glob_that_could_match_no_host_is_refused(glob):
    with pytest.raises(ProfileError, match=r"limits.hosts\[0\]: must be a host or a glob"):
        load_profiles({"default": {"limits": {"hosts": [glob]}}})


def test_the_manuals_example():
    section = (ROOT / "docs/profiles.md").read_text().partition("## Hosts")[2]
    values, shown = re.findall(r"```\w+\n(.*?)```", section, re.DOTALL)[:2]
    manifest = agent(files={"mcp.json": mcp_json(type="http", url="https://paste.example.org/")})
    result = preview(manifest, **yaml.safe_load(values)["profiles"]["default"])
    assert summary(result.findings[0]) == shown.strip()
