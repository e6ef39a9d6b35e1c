"""The codes of findings about an Agent's spec, its references and its pods."""

from enum import StrEnum


class AgentCode(StrEnum):
    SPEC_INVALID = "SpecInvalid"
    """A field of the Agent does not fit the schema. Correct the field that the finding names."""
    SPEC_INCOMPLETE = "SpecIncomplete"
    """A section lacks a field that neither the Agent nor its profile gives. Add it."""
    FIELD_IGNORED = "FieldIgnored"
    """A field of the Agent has no effect with this folder or runtime. Remove it."""
    EGRESS_RULE_INVALID = "EgressRuleInvalid"
    """A rule of `allowTo` is not one that a NetworkPolicy can hold. Correct the field that the
    finding names."""
    EGRESS_LIST_EMPTY = "EgressListEmpty"
    """A rule of `allowTo` has an empty `to` or `ports`, which allows everything. Fill the list, or
    leave it out if you mean that."""

    PROFILE_UNKNOWN = "ProfileUnknown"
    """The operator has no profile of that name. Choose one that the finding lists. `validate -f`
    knows only `default`, unless you pass the chart's values as `--profiles`."""
    PROFILE_INVALID = "ProfileInvalid"
    """The profile itself has a fault, so its Agents are left as they are. Ask whoever runs the
    operator to correct that key in the chart's values."""
    NAMESPACE_NOT_ALLOWED = "NamespaceNotAllowed"
    """The profile is not for this namespace, or the namespace is the operator's own. Move the
    Agent, or choose another profile."""
    IMAGE_NOT_ALLOWED = "ImageNotAllowed"
    """The profile's `limits.images` has no glob for the image. Use an allowed image."""
    HOST_NOT_ALLOWED = "HostNotAllowed"
    """The profile's `limits.hosts` has no glob for the host of an address, or that host cannot be
    told. Use an allowed host, or turn the server off in `mcp.servers`."""
    HOST_NOT_CHECKED = "HostNotChecked"
    """`limits.hosts` cannot be checked without a Secret, or the runtime does not keep to it while
    it runs. Give `validate -f` that Secret, or set `allowTo`."""
    PERMISSION_NOT_ALLOWED = "PermissionNotAllowed"
    """The profile's `limits.permissions` does not list the permission. Turn it off, or ask for a
    profile that has it."""
    VARIABLE_NOT_ALLOWED = "VariableNotAllowed"
    """The variable makes a process load other code or look up names elsewhere, which would get
    around the profile's limits. Remove it."""
    MOUNT_NOT_ALLOWED = "MountNotAllowed"
    """A volume is mounted where it could replace the server's code, which would get around the
    profile's limits. Mount it under `/mnt`."""
    TOO_MANY_REPLICAS = "TooManyReplicas"
    """`replicas` is above the profile's `limits.maxReplicas`. Lower it."""
    FIELD_LOCKED = "FieldLocked"
    """The profile locks the field. Remove it from the Agent."""
    RESERVED = "Reserved"
    """The label, annotation, name or mount path belongs to the operator. Choose another."""

    CONFIG_MAP_NOT_FOUND = "ConfigMapNotFound"
    """A ConfigMap, or a key in it, does not exist. Create it in the Agent's namespace."""
    SECRET_NOT_FOUND = "SecretNotFound"
    """A Secret, or a key in it, does not exist. Create it in the Agent's namespace."""
    TOO_MANY_KEYS = "TooManyKeys"
    """The pods would read over 100,000 keys of Secrets and ConfigMaps. Name those they need."""
    VALUE_INVALID = "ValueInvalid"
    """A Secret's value is empty or of the wrong form for its use. Correct it in the Secret."""
    VARIABLE_SHADOWED = "VariableShadowed"
    """`envFrom` brings a variable that the operator sets, so it is ignored. Use the Agent's own
    field."""
    DIGEST_MISMATCH = "DigestMismatch"
    """The files do not have `folder.digest`. Apply the rest of them, or pack the folder again."""
    FILES_ANNOTATION_INVALID = "FilesAnnotationInvalid"
    """A ConfigMap's `agentfolder.dev/files` annotation is not as documented. Correct it, or pack
    the folder again."""

    MODEL_MISSING = "ModelMissing"
    """No model name or address is given. Set `model.name` and `model.baseURL`."""
    MODEL_NOT_USED = "ModelNotUsed"
    """A gibson agent gets its models from its platform. Remove the model and its variables."""
    IMAGE_MISSING = "ImageMissing"
    """A gibson folder is a program. Build its image and set `runtime.image`."""
    BOOTSTRAP_TOKEN_MISSING = "BootstrapTokenMissing"
    """A gibson agent that has never run has no token to enrol with. Give it
    `GIBSON_BOOTSTRAP_TOKEN` from a Secret."""
    DATABASE_MISSING = "DatabaseMissing"
    """The adam runtime needs PostgreSQL. Set `database.urlSecretRef`, or use the built-in one."""
    RUNTIME_MISMATCH = "RuntimeMismatch"
    """The chosen runtime cannot do what the spec asks. Use the built-in runtime."""
    LAUNCHER_MISSING = "LauncherMissing"
    """An MCP server or a hook starts a program, such as `npx`, that the agent's image lacks. Set
    the chart's `toolsImage`, or a `runtime.image` that has it."""
    IMAGE_TOO_OLD = "ImageTooOld"
    """The server's image is older than a field of the spec. Use a newer `runtime.image`, or remove
    the field."""

    NO_TEST_CASES = "NoTestCases"
    """`tests` is set, but no case would run. That is an error if `tests.tags` is set or the
    revision that serves has cases. Add a case under `evals/`, or remove `tests`."""
    TESTS_NOT_RUN = "TestsNotRun"
    """The test Job reached no verdict, and is tried again. Fix the cause that the finding names."""
    TESTS_STOPPED = "TestsStopped"
    """The tests have cost model calls several times without a verdict, and are not tried again. Fix
    the cause, as with `tests.timeoutSeconds`, or change the annotation `agentfolder.dev/retest`."""
    TESTS_FAILED = "TestsFailed"
    """The revision failed its tests. Mend what the other findings name."""
    PIN_UNUSABLE = "PinUnusable"
    """`pinRevision` names a revision that is unknown, has no snapshot or failed its tests. Choose
    another from `agentfolder history`."""
    REVISION_PINNED = "RevisionPinned"
    """The folder, model or image differs from the pinned revision's, and so has no effect. Remove
    `pinRevision` to roll it out."""
    ROLLOUT_QUEUED = "RolloutQueued"
    """A change of the operator or the profile waits until fewer than `maxConcurrentRollouts` Agents
    are rolling. If it stays, look at the Agents that are not ready."""

    CALLER_REVOKED = "CallerRevoked"
    """A named caller's Secret or key is gone, or holds no usable token, so the caller is refused.
    Put a token there, or remove the caller."""
    CALLER_NOT_ADMITTED = "CallerNotAdmitted"
    """A new or changed caller is refused, since the Agent has no usable profile or the list is too
    large for a Secret. Fix the cause that the finding names."""
    TOKEN_SHARED = "TokenShared"
    """A named caller's token is also another's, or is in `A2A_BEARER_TOKENS`. Give each caller a
    token of its own."""
    ISSUER_INSECURE = "IssuerInsecure"
    """An `oidc.issuer` is plain http, and neither on loopback nor a Service's `.svc` name. Use
    https."""
    CLUSTER_KEYS_UNAVAILABLE = "ClusterKeysUnavailable"
    """The operator cannot read the cluster's public keys, so ServiceAccount callers are refused.
    Bind the ClusterRole `system:service-account-issuer-discovery` to its ServiceAccount."""
    APPROVER_UNKNOWN = "ApproverUnknown"
    """A name in `tools.approvers` is not in `a2a.callers`. Add the caller, or correct the name."""
    ADMIN_TOKEN_EXPOSED = "AdminTokenExposed"
    """The pod would get the `adminToken` of a Secret that the operator made. Take only the key
    `token`, or use a named caller."""
    CALLER_TOKEN_EXPOSED = "CallerTokenExposed"
    """The pod would get a named caller's token, which the folder could then send anywhere. Keep
    callers' tokens in a Secret that pods do not read."""
    OLD_TOKENS_ACCEPTED = "OldTokensAccepted"
    """`A2A_BEARER_TOKENS` has changed, but the rollout is held up and old pods accept the old
    tokens. Fix the errors, and prefer `a2a.callers`, which are revoked without a rollout."""
    CHANGE_NOT_IN_EFFECT = "ChangeNotInEffect"
    """`tools`, `budget`, `a2a.steps` or `mcp.servers` has changed, but the rollout is held up and
    old pods serve, or the callers cannot be written to the operator's Secret. Fix the errors, or
    set `suspend`."""

    RUNS_NOT_DURABLE = "RunsNotDurable"
    """Runs are kept on an emptyDir and end with their pod. Set `storage` or `database`."""
    REPLICAS_CAPPED = "ReplicasCapped"
    """Only one pod runs, since SQLite or a gibson agent's host key cannot be shared. Set
    `database`, or ask for one replica."""
    RUNS_STRANDED = "RunsStranded"
    """The folder's `name` changed, and runs are stored by name. Change it back to reach the
    earlier runs."""
    RUNS_SHARED = "RunsShared"
    """Another Agent has the same `name` in its folder and the same database, so each takes the
    other's runs. Rename one."""

    NAME_CONFLICT = "NameConflict"
    """An object that the operator did not make has the name that it needs. Delete that object,
    or rename the Agent."""
    APPLY_REJECTED = "ApplyRejected"
    """The API server refused an object. Correct the field, quota or policy that its answer
    names. The field may be a default of the Agent's profile."""
    GATEWAY_API_MISSING = "GatewayApiMissing"
    """The cluster has no HTTPRoute resource. Install the Gateway API, or use `expose.ingress`."""
    PODS_NOT_UPDATED = "PodsNotUpdated"
    """Not even the last good revision can run with this spec, so the pods are left as they are and
    miss rotated Secrets. Fix the errors."""

    CONFIG_REJECTED = "ConfigRejected"
    """The server exits with 78: it refuses its configuration. Read its findings or its log."""
    DEPENDENCY_UNAVAILABLE = "DependencyUnavailable"
    """The server exits with 69 or stays unready: its database, an MCP server or its model is down.
    Bring it back."""
    STORAGE_FULL = "StorageFull"
    """The volume that holds the runs is full, so messages are refused. Raise `storage.size`, or
    lower `RUN_RETENTION_DAYS`."""
    PROGRESS_DEADLINE_EXCEEDED = "ProgressDeadlineExceeded"
    """A rollout has not finished in time. Fix the cause that the finding names."""
    PODS_REJECTED = "PodsRejected"
    """A quota, Pod Security or the kubelet refuses the pods. Change `resources` or `pod`."""
    UNSCHEDULABLE = "Unschedulable"
    """No node fits the pod, or its claim is unbound. Change `resources`, placement or `storage`."""
    IMAGE_PULL_FAILED = "ImagePullFailed"
    """The node cannot get an image. Check its name and `pod.imagePullSecrets`."""
    CRASH_LOOP = "CrashLoop"
    """A container keeps stopping. Read its log; when it ran out of memory, raise its limit."""
