"""Assert the kstatus rules, by which Flux and Helm read a status."""

READY = {"Ready", "Suspended"}
STALLED = {
    *("ProfileViolation", "FolderInvalid", "RequirementsNotMet", "NameConflict", "ApplyRejected"),
    *("ConfigRejected", "ModelRejected", "ProgressDeadlineExceeded", "TestsFailed"),
}
RECONCILING = {
    *("ConfigMapNotFound", "DigestMismatch", "SecretNotFound", "DependencyUnavailable"),
    *("PodsRejected", "Unschedulable", "ImagePullFailed", "CrashLoop", "RollingOut"),
    *("Testing", "TestsNotRun", "StorageFull"),
}


def conditions_of(agent):
    return {each["type"]: each for each in agent["status"].get("conditions", [])}


def check(agent, previous=None):
    """`previous` is an earlier state of the same Agent; others may have come in between."""
    status, conditions = agent["status"], conditions_of(agent)
    if status["observedGeneration"] == -1:
        assert not conditions
        return
    assert 1 <= status["observedGeneration"] <= agent["metadata"]["generation"]
    assert all(
        each["observedGeneration"] == status["observedGeneration"] and each["message"]
        for each in conditions.values()
    )
    _check_reason(conditions, status)
    _check_findings(status, conditions["Ready"])
    if previous and previous["metadata"]["uid"] == agent["metadata"]["uid"]:
        _check_order(agent, previous)


def check_successor(agent, previous):
    """For two states with none in between: a transition time moves only with its status."""
    check(agent, previous)
    earlier = conditions_of(previous)
    for kind, condition in conditions_of(agent).items():
        if kind in earlier and earlier[kind]["status"] == condition["status"]:
            assert condition["lastTransitionTime"] == earlier[kind]["lastTransitionTime"], kind


def _check_reason(conditions, status):
    ready = conditions["Ready"]
    reason = ready["reason"]
    assert reason in READY | STALLED | RECONCILING
    assert ready["status"] == str(reason in READY)
    codes = {finding["code"] for finding in status.get("findings", [])}
    is_stalled = reason in STALLED or (reason == "TestsNotRun" and "TestsStopped" in codes)
    abnormal = set() if reason in READY else {"Stalled" if is_stalled else "Reconciling"}
    assert conditions.keys() == {"Ready", "FolderValid", "Available", *abnormal}
    for kind in abnormal:
        assert (conditions[kind]["status"], conditions[kind]["reason"]) == ("True", reason)
    if reason in READY and "RevisionPinned" not in codes:
        assert conditions["FolderValid"]["status"] == "True"


def _check_findings(status, ready):
    severities = [finding["severity"] for finding in status.get("findings", [])]
    counted = ["error"] * status["errors"] + ["warning"] * status["warnings"]
    assert severities == counted[:50]
    assert bool(status["errors"]) == (ready["reason"] not in {*READY, "RollingOut", "Testing"})


def _check_order(agent, previous):
    assert agent["status"]["observedGeneration"] >= previous["status"]["observedGeneration"]
    earlier = conditions_of(previous)
    for kind, condition in conditions_of(agent).items():
        if kind in earlier:
            assert condition["lastTransitionTime"] >= earlier[kind]["lastTransitionTime"], kind
