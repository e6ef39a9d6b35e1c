"""The spec of an Agent. Each field's docstring is what `kubectl explain` prints."""

from typing import TYPE_CHECKING, Annotated, Literal

from pydantic import Field

from agentfolder.api.base import HttpUrl, Label, ObjectName, Port, Rule, StrictModel, Word, matching
from agentfolder.api.callers import CallerSpec, Digest
from agentfolder.api.core import (
    EnvFromList,
    EnvVar,
    KeyRef,
    ListByName,
    NameRef,
    ParentRef,
    Peer,
    Quantity,
    Resources,
    Sidecar,
    Volume,
    VolumeMount,
)
from agentfolder.api.egress import EgressRule
from agentfolder.api.guards import BudgetSpec, TestsSpec, ToolsSpec
from agentfolder.api.mcp import McpSpec
from agentfolder.api.model import ModelSpec
from agentfolder.api.permissions import with_permissions
from agentfolder.folder.formats.registry import FORMATS
from agentfolder.folder.permissions import Permission
from agentfolder.typedefs import Json

# The variables that the operator sets, each with the field that decides it, if one does.
OPERATOR_VARIABLES = {
    "A2A_BEARER_TOKENS": "a2a.tokensSecretRef",
    "ADAM_AGENT_DIR": "folder",
    "AGENT_CA_BUNDLE": "caBundle",
    "AGENT_ENTRY": "folder.entry",
    "AGENT_FORMAT": "folder.format",
    "AGENT_NAME": None,
    "AGENT_TERMINATION_LOG": None,
    "AGENT_UI": "a2a.ui",
    "AGENT_WORKSPACE": None,
    "DATABASE_URL": "database",
    "GIBSON_HEALTH_PORT": None,
    "GIBSON_HOST_KEY_PATH": None,
    "HOME": None,
    "LISTEN_ADDR": None,
    "METRICS_ADDR": None,
    "MODEL": "model.name",
    "MODEL_API": "model.api",
    "MODEL_API_KEY": "model.apiKeySecretRef",
    "MODEL_BASE_URL": "model.baseURL",
    "PUBLIC_URL": "a2a.publicURL",
    "ROLE": None,
    **{permission.variable: permission.value for permission in Permission},
}

StepDetail = Literal["none", "names", "full"]
RequestTimeout = Annotated[
    str, matching("(unset|([0-9]{1,5}(h|m|s|ms)){1,4})", "a duration such as 30m or 0s, or unset")
]
_SEGMENT = r"(\.?[^./][^/]*)"
DirectoryPath = Annotated[
    str, matching(f"({_SEGMENT}(/{_SEGMENT})*/?)?", "a relative path without ..", 1024)
]


if TYPE_CHECKING:  # A type checker cannot read a Literal that is built at run time.
    FormatName = str
else:
    FormatName = Literal[*FORMATS]


class FolderConfigMap(NameRef):
    path: DirectoryPath = ""
    """The directory of the folder that this ConfigMap's files go under; the top when omitted."""


class FolderSpec(StrictModel):
    config_maps: Annotated[list[FolderConfigMap], Field(max_length=2000)] = Field(
        default_factory=list
    )
    """ConfigMaps that hold the files. In a key, __ stands for /: skills__triage__SKILL.md."""
    files: dict[str, str] = Field(default_factory=dict)
    """Files written inline, by path, for small agents."""
    format: FormatName | None = None
    """The folder's format; detected when omitted."""
    entry: Annotated[str, Field(min_length=1, max_length=255)] | None = None
    """Which agent to run, where the files define several."""
    digest: Digest | None = None
    """Use the files only once they have this digest. `agentfolder pack` writes it, so that a
    folder edit also changes the Agent and deploy tools wait until the new files are checked."""

    rules = (
        Rule(
            "set configMaps, files or both",
            "(has(self.configMaps) && size(self.configMaps) > 0)"
            " || (has(self.files) && size(self.files) > 0)",
            lambda folder: bool(folder.config_maps or folder.files),
        ),
    )


@with_permissions("a2a")
class A2aSpec(StrictModel):
    tokens_secret_ref: KeyRef | None = None
    """The Secret key that holds the callers' bearer tokens, separated by commas. Omitted: one
    is generated, in the Secret <name>-token under the key token."""
    public_url: HttpUrl | None = Field(default=None, alias="publicURL")
    """The address on the agent's card. Omitted: from expose, else the Service's."""
    ui: bool = False
    """Serve the built-in server's chat page at /ui."""
    callers: ListByName[CallerSpec] = Field(default_factory=list)
    """Who else may call, by name. Adding or removing one restarts no pod."""
    steps: StepDetail | None = None
    """What a caller sees of its runs' tool calls: none, their names, or in full with arguments
    and results. Omitted: names with ui, else none."""


class EndpointsSpec(StrictModel):
    mcp: bool = False
    """Offer the agent at /mcp as one MCP tool, ask, for editors and other agents."""
    openai: bool = False
    """Offer the agent at /v1 as a model, for chat front ends and OpenAI's SDKs."""


class DatabaseSpec(StrictModel):
    url_secret_ref: KeyRef | None = None
    """The Secret key that holds a PostgreSQL URL (DATABASE_URL)."""


class StorageSpec(StrictModel):
    size: Quantity = "1Gi"
    """The size of the claim; 1Gi when omitted."""
    storage_class_name: str | None = None
    """Its storage class; the cluster's default when omitted."""


class RuntimeSpec(StrictModel):
    type: Literal["builtin", "adam"] = "builtin"
    """builtin, the default, is this project's server. adam is upstream's adam-agent."""
    image: Word | None = None
    """Replaces the runtime's image. Required for a gibson folder, which is a program."""
    grpc_port: Port | None = None
    """For a gibson program that serves gRPC: the port of its Service and probes."""


class CaBundleSpec(StrictModel):
    config_map_key_ref: KeyRef
    """The ConfigMap key that holds the certificates, in PEM."""


class IngressSpec(StrictModel):
    class_name: ObjectName | None = None
    """The IngressClass; the cluster's default when omitted."""
    tls_secret_name: ObjectName | None = None
    """The Secret that holds the host's certificate. With it, the agent's address is https."""
    annotations: dict[str, str] = Field(default_factory=dict)
    """Annotations for the Ingress. Locked unless the profile says otherwise."""


class GatewaySpec(StrictModel):
    parent_refs: list[ParentRef] = Field(default_factory=list)
    """The Gateways that the HTTPRoute attaches to."""
    request_timeout: RequestTimeout = "0s"
    """How long the gateway lets a response last, such as 30m; 0s, the default, is no limit. Write
    unset for a gateway that lacks the timeouts of an HTTPRoute, such as GKE's."""


class ExposeSpec(StrictModel):
    host: ObjectName | None = None
    """The host name that callers outside the cluster use."""
    ingress: IngressSpec | None = None
    """Create an Ingress. This is the default."""
    gateway: GatewaySpec | None = None
    """Create an HTTPRoute instead. The agent's address is then https."""

    rules = (
        Rule(
            "set ingress or gateway, not both",
            "!has(self.ingress) || !has(self.gateway)",
            lambda expose: expose.ingress is None or expose.gateway is None,
        ),
    )


class PodSpec(StrictModel):
    labels: dict[str, str] = Field(default_factory=dict)
    """Labels for the pods. Those in the Deployment's selector are reserved."""
    annotations: dict[str, str] = Field(default_factory=dict)
    """Annotations for the pods. Those under agentfolder.dev/ are reserved."""
    node_selector: dict[str, str] = Field(default_factory=dict)
    """As on a pod."""
    tolerations: list[Json] = Field(default_factory=list)
    """As on a pod."""
    affinity: Json | None = None
    """As on a pod."""
    topology_spread_constraints: list[Json] = Field(default_factory=list)
    """As on a pod."""
    priority_class_name: ObjectName | None = None
    """As on a pod."""
    runtime_class_name: ObjectName | None = None
    """As on a pod. Consider a sandbox for agents with allowShell or mcp.allowStdio."""
    termination_grace_period_seconds: Annotated[int, Field(ge=0, le=86400)] = 60
    """How long a stopping pod has to finish its model and tool calls; 60 when omitted."""
    service_account_name: ObjectName | None = None
    """The pods' service account. Its token is not mounted. Locked by default."""
    image_pull_secrets: ListByName[NameRef] = Field(default_factory=list)
    """Secrets for pulling the images."""
    security_context: Json | None = None
    """Laid over a pod context that passes Pod Security restricted. An empty one leaves every
    user and group id to the cluster, as OpenShift needs. Locked by default."""
    volumes: ListByName[Volume] = Field(default_factory=list)
    """More volumes, as on a pod. Locked by default."""
    volume_mounts: list[VolumeMount] = Field(default_factory=list)
    """Where the agent's container mounts them. The operator's own paths are reserved."""
    sidecars: Annotated[ListByName[Sidecar], Field(max_length=16)] = Field(default_factory=list)
    """Containers that start before the agent and stop after it, such as MCP servers."""


class AgentEnvVar(EnvVar):
    rules = (
        *EnvVar.rules,
        Rule(
            "the operator sets this variable; use the Agent's own field for it (model, mcp, a2a,"
            " allowShell, database, caBundle)",
            f"!(self.name in {sorted(OPERATOR_VARIABLES)})",
            lambda variable: variable.name not in OPERATOR_VARIABLES,
        ),
    )


@with_permissions()
class DefaultableSpec(StrictModel):
    """The part of the spec that a profile can supply."""

    model: ModelSpec | None = None
    """The language model. The Agent's wins, then the folder's (a3s), then the profile's."""
    mcp: McpSpec = Field(default_factory=McpSpec)
    """What the folder's MCP servers may do, which is off unless turned on, and changes to them."""
    a2a: A2aSpec = Field(default_factory=A2aSpec, alias="a2a")
    """How the agent is called, and how it calls others."""
    endpoints: EndpointsSpec = Field(default_factory=EndpointsSpec)
    """More ways in, beside A2A. They have the same callers, budgets and approvals."""
    tools: ToolsSpec = Field(default_factory=ToolsSpec)
    """Which tools need a person's approval, and which are refused."""
    budget: BudgetSpec = Field(default_factory=BudgetSpec)
    """Limits on a day's spend. Past one, messages are refused until the next UTC day."""
    tests: TestsSpec | None = None
    """Run the folder's cases, in evals/, before a new revision takes traffic. An empty one turns
    this on. It implies model.check."""
    env: ListByName[AgentEnvVar] = Field(default_factory=list)
    """Variables, as on a container, such as those that the folder names with ${VAR}. Names
    that the operator sets are refused."""
    env_from: EnvFromList = Field(default_factory=list)
    """Secrets and ConfigMaps whose keys all become variables."""
    database: DatabaseSpec | None = None
    """Keep runs in PostgreSQL. Without it, one pod runs at most."""
    storage: StorageSpec | None = None
    """Without a database, keep runs in SQLite on a claim, which outlives the Agent. With
    neither, runs last as long as their pod."""
    runtime: RuntimeSpec = Field(default_factory=RuntimeSpec)
    """The server that runs the folder."""
    suspend: bool = False
    """Run no pods, and keep everything else."""
    resources: Resources | None = None
    """For the agent's container. Omitted: requests of 50m and 192Mi, and a limit of 512Mi."""
    ca_bundle: CaBundleSpec | None = None
    """More certificate authorities to trust in calls to models, MCP servers and agents."""
    expose: ExposeSpec | None = None
    """Make the agent reachable from outside the cluster."""
    allow_from: list[Peer] | None = None
    """Who may connect, as the peers of a NetworkPolicy. Omitted: no policy. Empty: nobody."""
    allow_to: Annotated[list[EgressRule], Field(max_length=256)] | None = None
    """Where the pods may connect, as the egress rules of a NetworkPolicy. DNS is added. Omitted:
    no policy. Empty: DNS only."""
    pod: PodSpec = Field(default_factory=PodSpec)
    """Placement, identity and additions for the pods."""


class AgentSpec(DefaultableSpec):
    """An agent: its folder, and how to run it. The usual one has just folder and model."""

    folder: FolderSpec
    """The agent's files. They are checked first: a folder with errors never reaches a pod."""
    profile: Label = "default"
    """The platform team's set of defaults and limits; default when omitted."""
    replicas: Annotated[int, Field(ge=0, le=2**31 - 1)] = 1
    """How many pods to run. More than one needs a database. Autoscalers target the Agent."""
    pin_revision: Annotated[int, Field(ge=1, le=2**31 - 1)] | None = None
    """Serve this revision from status.history, whatever the folder and model now are."""
