"""The work of a command grows with its input, and what Agents share is done once."""

import json

import pytest

from agentfolder.cli.output import excerpts
from agentfolder.folder import loading
from agentfolder.folder.files import Folder
from agentfolder.folder.findings import error
from tests.support.cli.command_line import INSTRUCTIONS, documents, run, write_folder
from tests.support.counting import growth
from tests.support.inputs.manifests import agent, configmap, from_configmaps, secret
from tests.support.inputs.previews import preview

NAMELESS = {"AGENTS.md": "Help.", ".claude__skills__a__SKILL.md": "No description."}
NAMELESS_PLUGIN = {"commands__a.md": "Do it."}


def as_file(objects):
    return "\n---\n".join(map(json.dumps, objects))


def users_of(name, count, **folder):
    return [agent(f"a{n}", folder=from_configmaps(name) | folder) for n in range(count)]


@pytest.fixture
def loads(monkeypatch):
    """An entry for each time that a folder is checked."""
    folders, check_paths = [], loading.check_paths
    monkeypatch.setattr(loading, "check_paths", lambda f: folders.append(f) or check_paths(f))
    return folders


@pytest.mark.parametrize("command", ["validate", "render"])
def test_an_agent_costs_nothing_for_the_objects_of_others(command):
    def work(count):
        others = [secret(f"s{n}") for n in range(20 * count)]
        folder = configmap("c", {"instructions.md": INSTRUCTIONS})
        run(command, "-f", "-", input=as_file([*users_of("c", count), folder, *others]))

    assert growth(work, 6) < 4.2


@pytest.mark.parametrize("command", ["validate", "render"])
def test_a_shared_folder_is_checked_once(command, loads):
    run(command, "-f", "-", input=as_file([*users_of("c", 5), configmap("c", NAMELESS)]))
    assert len(loads) == 1


@pytest.mark.parametrize(
    ("files", "folder"), [(NAMELESS, {}), (NAMELESS_PLUGIN, {"format": "claude-code"})]
)
def test_agents_that_share_a_folder_get_what_each_would_get_alone(files, folder):
    agents, shared = users_of("c", 3, **folder), configmap("c", files)
    for each in (*agents, shared):
        each["metadata"]["namespace"] = "default"
    text = as_file([*agents, shared])
    alone = [body for each in agents for body in preview(each, shared).objects]
    verdicts = json.loads(run("validate", "-o", "json", "-f", "-", input=text).stdout)
    assert documents(run("render", "-f", "-", input=text).stdout) == alone
    assert [each["name"] for each in verdicts] == ["a0", "a1", "a2"]


def test_a_wrong_digest_is_only_its_own_agents():
    wrong = agent("b", folder=from_configmaps("c") | {"digest": f"sha256:{'0' * 64}"})
    text = as_file([wrong, *users_of("c", 1), configmap("c", NAMELESS)])
    verdicts = json.loads(run("validate", "-o", "json", "-f", "-", input=text, status=1).stdout)
    assert [each["valid"] for each in verdicts] == [False, True]


def test_aliases_of_a_long_text_count_by_its_length():
    text = f"a: &a {'a' * 640_000}\nb: [{'*a, ' * 101}]"
    assert "too many aliases" in run("validate", "-f", "-", input=text, status=None).stderr


def test_a_file_is_split_once_for_all_its_excerpts():
    class Content(bytes):
        splits = 0

        def split(self, separator):
            Content.splits += 1
            return super().split(separator)

    folder = Folder({"a.md": Content(b"once\n" * 10)})
    for line in range(1, 11):
        assert "once" in next(excerpts.excerpt(error("Code", "a.md", line, "wrong"), folder))
    assert Content.splits == 1


def test_pack_check_compares_a_folder_once_for_all_its_agents(tmp_path, loads):
    def work(count):
        others = [{"name": f"c{n}"} for n in range(40 * count)]
        generators = [*others, {"name": "c", "files": ["helper/instructions.md"]}]
        files = {
            "helper/instructions.md": INSTRUCTIONS,
            "agents.yaml": as_file(users_of("c", count)),
            "kustomization.yaml": json.dumps(
                {"resources": ["agents.yaml"], "configMapGenerator": generators}
            ),
        }
        loads.clear()
        run("pack", write_folder(tmp_path, files) / "helper", "--check", tmp_path)

    assert growth(work, 3) < 4.2
    assert len(loads) == 2  # One more gives the folder's name.
