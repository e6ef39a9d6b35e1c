"""The variables of the agent's container: how they are declared, and what they will hold."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence, Set
from functools import cached_property, partial
from typing import NamedTuple

from agentfolder.api.agent import OPERATOR_VARIABLES
from agentfolder.folder.findings import Finding, warning
from agentfolder.folder.permissions import Permission
from agentfolder.plan import names
from agentfolder.plan.checks import references
from agentfolder.plan.checks.exposed_tokens import exposed_admin_tokens, exposed_caller_tokens
from agentfolder.plan.checks.limits import restricts_code
from agentfolder.plan.checks.references import PRIVATE_KEYS, Source, SourceReference
from agentfolder.plan.codes import AgentCode
from agentfolder.plan.reasons import Problem, Reason, problems
from agentfolder.plan.server_values import reads_callers
from agentfolder.plan.sources.answers import Result, digest_of
from agentfolder.plan.sources.data import Piece, SourceData
from agentfolder.plan.workload import FINGERPRINT_KEY, TOKEN_KEY, PodRole, Program, Workload
from agentfolder.typedefs import Json

CA_FILE = "ca.crt"
# It is used once, at enrolment. Its Secret may then go, which must neither stop nor roll the pod.
BOOTSTRAP_TOKEN = "GIBSON_BOOTSTRAP_TOKEN"
# Not every workload gets these from us, yet `envFrom` must not decide them for any.
_BLANKED_VARIABLES = ("MODEL", *(permission.variable for permission in Permission))

# A revision that has passed no test gets neither the callers' tokens nor their runs.
_NOT_FOR_TESTS = ("A2A_BEARER_TOKENS", "DATABASE_URL")


class Variable(NamedTuple):
    """One entry in the container's `env`."""

    name: str
    declared: Json
    """The `value` or `valueFrom` of its entry in the container's `env`; empty with a reference."""
    reference: SourceReference | None = None


class Environment:
    """The variables of the agent's container: the operator's, `spec.env` and `spec.envFrom`."""

    def __init__(self, workload: Workload, source_data: SourceData, entry: str = "") -> None:
        self._workload, self._source_data, self._entry = workload, source_data, entry
        spec = workload.agent.spec
        self._env_from = [references.of_env_from("spec.envFrom", each) for each in spec.env_from]
        # The variables of `envFrom`. A later source beats an earlier one, and `env` beats them all.
        self._imported = {
            reference.prefix + key: reference._replace(key=key)
            for reference in self._env_from
            for key in source_data.keys(reference)
        }
        declared = [
            *(_literal(name, "") for name in _BLANKED_VARIABLES if name in self._imported),
            *(self._masked_variables() if reads_callers(workload) else ()),
            *_operator_variables(workload, entry),
            *_user_variables(workload),
        ]
        self._declared = {variable.name: variable for variable in declared}
        # `$(NAME)` in a value sees only earlier variables, so those of `envFrom` come first.
        self._all = {
            name: _from_reference(name, reference)
            for name, reference in self._imported.items()
            if name not in self._declared
        } | self._declared

    @property
    def names(self) -> Collection[str]:
        """Each variable that can be set, even one whose optional source is yet to come."""
        return self._all.keys()

    @property
    def variables(self) -> Collection[Variable]:
        """In the order in which the kubelet sets them."""
        return self._all.values()

    def container_fields(self) -> Json:
        """The container's `env`, and its `envFrom` where that is passed on."""
        agent = self._workload.agent
        if not self._passes_env_from():
            # Key by key, or a key added later would reach a restarted pod without being checked.
            return {"env": [_entry(variable) for variable in self._all.values()]}
        return {
            "env": [_entry(variable) for variable in self._declared.values()],
            "envFrom": [each.as_json() for each in agent.spec.env_from],
        }

    @cached_property
    def given(self) -> Set[str]:
        """The variables that will be set."""
        data = self._source_data
        return {
            name
            for name, _, reference in self._all.values()
            if not (reference and reference.optional)
            or reference.source in data.unchecked
            or data.keys(reference)
        }

    def contents(self) -> dict[str, str | None]:
        """Each variable that will be set. Only for `derive`.

        None is a value that only the pod will know.
        """
        return {name: self._content(self._all[name]) for name in self.given}

    def derive(self, compute: Callable[[], Result], *question: object) -> Result:
        """The result of a check that reads values, which must itself hold no secret.

        `question` names the check, and has all that decides it besides the workload.
        """
        return self._source_data.derive(partial(self._digest, *question), compute)

    def source_for(self, name: str) -> Source | None:
        """A source that would give the variable once it holds the right key."""
        if variable := self._declared.get(name):
            return variable.reference.source if variable.reference else None
        sources = [each.source for each in self._env_from if name.startswith(each.prefix)]
        sources.sort(key=lambda source: source in self._source_data.found)
        return sources[0] if sources else None

    def problems(self) -> Iterator[Problem]:
        declared = filter(None, (variable.reference for variable in self._declared.values()))
        outside = references.outside_the_environment(self._workload.agent.spec)
        referred_to = (*declared, *self._env_from, *outside)
        yield from filter(None, map(self._source_data.absence, referred_to))
        yield from problems(Reason.REQUIREMENTS_NOT_MET, self._exposed_tokens(referred_to))
        for name in self._imported.keys() & self._declared.keys() & OPERATOR_VARIABLES.keys():
            field = OPERATOR_VARIABLES[name]
            message = (
                f"{self._imported[name].source} brings {name}, which the operator sets, so it is"
                f" ignored; {f'use spec.{field}' if field else 'remove it'}"
            )
            finding = warning(AgentCode.VARIABLE_SHADOWED, "spec.envFrom", None, message)
            yield Problem(Reason.REQUIREMENTS_NOT_MET, finding)

    def fingerprint(self, generated: Mapping[str, bytes]) -> str:
        """A hash of the values that pods read. It is keyed, so it confirms no guess at a secret.

        Without generated values, as in a preview, there is none.
        """
        if not generated:
            return ""
        key, token = generated[FINGERPRINT_KEY], generated.get(TOKEN_KEY, b"")
        question = partial(self._digest, "fingerprint", key, token)
        return self._source_data.keyed_hash(question, key, self._all_that_is_read(token))

    def tokens_fingerprint(self, generated: Mapping[str, bytes]) -> str:
        """The same of A2A_BEARER_TOKENS alone. Empty for a program that takes no tokens."""
        if self._workload.program is Program.GIBSON:
            return ""
        key = generated.get(FINGERPRINT_KEY, b"")
        tokens: Piece = generated.get(TOKEN_KEY, b"")
        if reference := self._declared["A2A_BEARER_TOKENS"].reference:
            exists = self._source_data.keys(reference)
            tokens = (reference.source, str(reference.key)) if exists else b""
        return self._source_data.keyed_hash(partial(digest_of, key, tokens), key, [tokens])

    def _all_that_is_read(self, token: bytes) -> Iterator[Piece]:
        read = [
            (name, variable.reference)
            for name, variable in sorted(self._all.items())
            if variable.reference and name != BOOTSTRAP_TOKEN
        ]
        spec = self._workload.agent.spec
        read += [("", reference) for reference in references.outside_the_environment(spec)]
        yield token
        for name, reference in read:
            for key in self._source_data.keys(reference):
                yield from (name.encode(), key.encode(), (reference.source, key))

    def _content(self, variable: Variable) -> str | None:
        if (reference := variable.reference) is None:
            return variable.declared.get("value")
        value = self._source_data.value(reference) if self._source_data.keys(reference) else None
        return None if value is None else value.decode(errors="replace")

    def _digest(self, *question: object) -> bytes:
        return digest_of(self._workload_digest, *question)

    @cached_property
    def _workload_digest(self) -> bytes:
        workload, report = self._workload, self._workload.report
        specs = (workload.agent.spec, workload.agent.own_spec)
        return digest_of(
            [spec.model_dump_json(exclude={"folder": {"files"}}) for spec in specs],
            # These and the spec decide the folder's requirements, which can run to many megabytes.
            report and (report.valid, report.name, report.format, report.digest),
            (workload.is_test, workload.runs_tools_image, self._entry),
        )

    def _exposed_tokens(self, referred_to: Sequence[SourceReference]) -> Iterator[Finding]:
        is_masked = reads_callers(self._workload) or not self._passes_env_from()
        unmasked = [each for each in referred_to if not (is_masked and each in self._env_from)]
        yield from exposed_admin_tokens(unmasked, self._source_data)
        yield from exposed_caller_tokens(referred_to, self._workload.agent)

    def _passes_env_from(self) -> bool:
        """Whether the kubelet gets `envFrom`, and not each of its keys as an entry of `env`."""
        unchecked = self._source_data.unchecked
        is_unread = any(reference.source in unchecked for reference in self._env_from)
        return is_unread or not restricts_code(self._workload.agent)

    def _masked_variables(self) -> Iterator[Variable]:
        """Entries of `env` that keep `envFrom` from bringing an Agent's admin token and callers."""
        for reference in self._env_from:
            # The Agent's own Secret may not exist yet.
            is_own = reference.source == Source("Secret", self._workload.secret_name)
            keys = PRIVATE_KEYS if is_own else self._source_data.private_keys(reference.source)
            for key in keys:
                other = self._imported.get(name := reference.prefix + key)
                yield _from_reference(name, other) if other else _literal(name, "")


def _entry(variable: Variable) -> Json:
    if (reference := variable.reference) is None:
        return {"name": variable.name, **variable.declared}
    field = "secretKeyRef" if reference.source.kind == "Secret" else "configMapKeyRef"
    ref: Json = {"name": reference.source.name, "key": reference.key}
    if reference.optional:
        ref["optional"] = True
    return {"name": variable.name, "valueFrom": {field: ref}}


def _literal(name: str, value: str) -> Variable:
    # The kubelet would expand `$(NAME)`, and `$$` is its escape.
    return Variable(name, {"value": value.replace("$", "$$")})


def _from_reference(name: str, reference: SourceReference) -> Variable:
    return Variable(name, {}, reference)


def _user_variables(workload: Workload) -> Iterator[Variable]:
    for variable in workload.agent.spec.env:
        if reference := references.of_variable("spec.env", variable):
            is_single_use = workload.program is Program.GIBSON and variable.name == BOOTSTRAP_TOKEN
            yield _from_reference(
                variable.name, reference._replace(optional=reference.optional or is_single_use)
            )
        elif variable.value_from:
            yield Variable(variable.name, {"valueFrom": variable.value_from.as_json()})
        else:
            yield Variable(variable.name, {"value": variable.value or ""})


def _operator_variables(workload: Workload, entry: str) -> Iterator[Variable]:
    """The variables that the operator sets.

    They are set even when off or empty, so that neither the image nor `envFrom` can decide them.
    """
    if workload.role is PodRole.PROGRAM:
        literals, from_secrets = _gibson_literals(workload), {}
    else:
        literals = _server_literals(workload, entry)
        from_secrets = references.secret_variables(workload.agent.spec)
        if workload.model is None:
            from_secrets.pop("MODEL_API_KEY", None)
    if workload.role is PodRole.TEST:
        literals |= dict.fromkeys(_NOT_FOR_TESTS, "")
        from_secrets = {
            name: ref for name, ref in from_secrets.items() if name not in _NOT_FOR_TESTS
        }
    yield from (_literal(name, text) for name, text in literals.items() if name not in from_secrets)
    yield from (_from_reference(name, reference) for name, reference in from_secrets.items())
    if workload.has_generated_token and workload.role is PodRole.SERVE:
        ref = {"name": workload.secret_name, "key": TOKEN_KEY}
        yield Variable("A2A_BEARER_TOKENS", {"valueFrom": {"secretKeyRef": ref}})


def _server_literals(workload: Workload, entry: str) -> dict[str, str]:
    agent, granted = workload.agent, workload.agent.granted
    # The built-in server takes 0.0.0.0 for both families. Upstream's must be told which.
    host = (
        "[::]" if workload.program is Program.ADAM and agent.operator_settings.ipv6 else "0.0.0.0"
    )
    literals = {
        "ADAM_AGENT_DIR": names.FOLDER_PATH,
        "HOME": names.TMP_PATH,
        "LISTEN_ADDR": f"{host}:{names.HTTP_PORT}",
        "PUBLIC_URL": workload.url,
        "ROLE": "all",
        **{each.variable: _flag(each in granted) for each in Permission},
    }
    if model := workload.model:
        literals |= {
            "MODEL": model.name or "",
            "MODEL_API": model.api,
            "MODEL_API_KEY": "",
            "MODEL_BASE_URL": model.base_url or "",
        }
    if workload.program is Program.ADAM:
        return literals | _system_ca(workload)
    return literals | {
        "AGENT_CA_BUNDLE": f"{names.CA_PATH}/{CA_FILE}" if agent.spec.ca_bundle else "",
        "AGENT_ENTRY": entry,
        "AGENT_FORMAT": str(workload.report.format or "") if workload.report else "",
        "AGENT_NAME": agent.name,
        "AGENT_TERMINATION_LOG": "/dev/termination-log",
        "AGENT_UI": _flag(agent.spec.a2a.ui),
        "AGENT_WORKSPACE": f"{names.DATA_PATH}/workspace",
        "DATABASE_URL": f"sqlite://{names.DATA_PATH}/runs.db",
        "METRICS_ADDR": f"0.0.0.0:{names.METRICS_PORT}",
    }


def _gibson_literals(workload: Workload) -> dict[str, str]:
    return _system_ca(workload) | {
        "GIBSON_HEALTH_PORT": str(names.HTTP_PORT),
        "GIBSON_HOST_KEY_PATH": f"{names.DATA_PATH}/.gibson/host_key.json",
        "HOME": names.DATA_PATH,
    }


def _system_ca(workload: Workload) -> dict[str, str]:
    """The CA bundle for programs other than ours, as Go and Rust's TLS libraries look for it."""
    if workload.agent.spec.ca_bundle is None:
        return {}
    return {"SSL_CERT_FILE": f"{names.CA_PATH}/{CA_FILE}", "SSL_CERT_DIR": "/etc/ssl/certs"}


def _flag(on: bool) -> str:
    return "true" if on else "false"
