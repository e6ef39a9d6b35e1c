"""`test --with` runs a shared directory's programs and cases."""

from tests.support.server.agent_servers import write_folder
from tests.support.server.projects import call, markdown, project


def test_a_shared_script_runs_and_a_failure_names_the_shared_grader(run_tests, tmp_path):
    skill = {
        "SKILL.md": markdown("!`${CLAUDE_SKILL_DIR}/run`"),
        "run": "#!/bin/sh\necho $((6 * 7))",
    }
    (write_folder(tmp_path / "tone", skill) / "run").chmod(0o755)
    case = {"prompt.md": call("Skill", skill="tone")}
    case |= {f"graders/{n}.md": f"---\ntype: regex\npattern: '\\b{n}\\b'\n---\n" for n in (42, 43)}
    write_folder(tmp_path / "case", case)
    flags = (f"--with={tmp_path}/tone:.claude/skills/tone", f"--with={tmp_path}/case:evals/sums")

    done = run_tests(project(), *flags, "-o", "json", AGENT_ALLOW_SHELL="true")

    [finding] = done.json["findings"]
    assert (done.status, finding["code"]) == (1, "GraderFailed")
    assert finding["file"] == f"{tmp_path}/case/graders/43.md"
