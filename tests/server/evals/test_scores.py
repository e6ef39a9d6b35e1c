"""Runs, weights and the threshold, and the flags and values that choose them."""

import pytest

from hack.scripted_model import in_turn
from tests.support.inputs.eval_cases import case, regex
from tests.support.server.agent_servers import instructions

WEIGHTED = case(frontmatter="runs: 2", tea=regex("tea", "weight: 3"), cake=regex("cake"))


@pytest.mark.parametrize(
    ("threshold", "status", "severity"), [(0.875, 0, "warning"), (0.88, 1, "error")]
)
def test_the_mean_of_the_weighted_runs_must_reach_the_threshold(
    run_tests, model, threshold, status, severity
):
    model.script = in_turn("OK", "tea and cake", "tea")
    ran = run_tests(WEIGHTED, "--threshold", threshold, "-o", "json", runs=None)
    [result] = ran.json["cases"]
    assert ([run["score"] for run in result["runs"]], result["score"]) == ([1, 0.75], 0.875)
    [finding] = ran.reasons
    assert (ran.status, finding["severity"]) == (status, severity)
    assert "failed in 1 of 2 runs" in finding["message"]
    assert ran.json["usage"] == {"modelCalls": 3, "tokens": 45}


def test_values_give_defaults_and_flags_win(run_tests):
    files = case("a", frontmatter="tags: [x]") | case("b", "Bye.", "tags: [y]") | case("c")

    def outcome(*flags, values):
        ran = run_tests(files, "-o", "json", *flags, values=values, runs=None)
        return ran.status, {each["name"]: len(each["runs"]) for each in ran.json["cases"]}

    values = {"tests": {"tags": ["y"], "runs": 2, "threshold": 0}}
    assert outcome(values=values) == (0, {"b": 2})
    flags = ("--tag", "x", "--tag", "y", "--runs", 1, "--threshold", 1)
    assert outcome(*flags, values=values) == (1, {"a": 1, "b": 1})
    assert outcome("--case", "[c-z]", values=None) == (0, {"c": 3})


@pytest.mark.parametrize(
    ("files", "flags", "says"),
    [
        ({"evals/evals.json": "{}"}, (), "there is no case"),
        (case(frontmatter="tags: [smoke]"), ("--tag", "smok"), 'they have "smoke"'),
        (case(), ("--case", "greet"), 'there is "greets"'),
    ],
)
def test_no_case_is_no_pass(run_tests, files, flags, says):
    ran = run_tests(files, *flags)
    assert ran.verdict == [1, "NoCaseSelected evals"]
    assert says in ran.stdout


def test_a_misspelt_tag_beside_a_good_one_gets_the_right_name(run_tests):
    ran = run_tests(case(frontmatter="tags: [smoke, slow]"), "--tag", "smoke", "--tag", "slwo")
    assert 'no case has the tag "slwo"; did you mean "slow"?' in ran.stdout


def test_a_fault_stops_only_the_runs_that_choose_its_case(run_tests, model):
    files = case() | case("old", judged="type: baseline")
    assert run_tests(files).verdict == [1, "CaseUnsupported evals/old/graders/judged.md:2"]
    assert model.requests == []
    assert run_tests(files, "--case", "greets").verdict == [0]


def test_a_folder_with_an_error_fails(run_tests):
    ran = run_tests(case() | {"instructions.md": instructions("tools: [nope]")})
    assert ran.verdict == [1, "UnknownTool instructions.md:4"]


@pytest.mark.parametrize("flags", [("--threshold", "nan"), ("--threshold", 80), ("--runs", 0)])
def test_a_wrong_flag_is_a_usage_error(run_tests, flags):
    assert run_tests(case(), *flags, runs=None).status == 2
