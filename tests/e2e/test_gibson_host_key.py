"""A gibson agent spends its one-time token once, and keeps its host key from pod to pod."""

from tests.support.e2e import gibson_stand_in
from tests.support.inputs.manifests import secret


def test_it_survives_a_restart_and_the_end_of_its_token(ns, tmp_path):
    gibson_stand_in.load_image(tmp_path)
    with gibson_stand_in.platform("one-time") as (url, accepted):
        reference = {"secretKeyRef": {"name": "bootstrap", "key": "token", "optional": True}}
        env = [
            {"name": "GIBSON_URL", "value": url},
            {"name": "GIBSON_BOOTSTRAP_TOKEN", "valueFrom": reference},
        ]
        ns.apply(secret("bootstrap", token="one-time"))
        runtime = {"image": gibson_stand_in.IMAGE}
        ns.deploy_example("gibson", model=None, runtime=runtime, env=env, storage=ns.volume())
        assert ns.wait("gibson")["status"]["folder"]["format"] == "gibson"
        [(key, _)] = accepted

        ns.replace_pod("gibson")
        assert accepted == [(key, "one-time"), (key, None)]

        ns.kubectl("delete", "secret", "bootstrap")
        ns.kubectl("rollout", "restart", "deployment/gibson")
        ns.kubectl("rollout", "status", "deployment/gibson", "--timeout=2m")
        ns.wait("gibson")
        assert set(accepted[2:]) == {(key, None)}
