# A row of docs/limits.md, and the constants that its value states: a module, then names in it.
A folder: folder.limits MAX_FOLDER_BYTES MAX_FILES MAX_PATH_NAME_BYTES
A file: folder.limits MAX_FILE_BYTES
A path: folder.limits MAX_PATH_DEPTH MAX_SEGMENT_BYTES
Nesting in YAML, JSON or ACL: folder.limits MAX_NESTING
What one YAML document's aliases: folder.limits MAX_ALIAS_VALUES
A folder's settings: folder.limits MAX_VALUES
A cron expression: folder.formats.cron _LONGEST
Findings for one file: folder.limits MAX_FINDINGS_PER_FILE
"adam: prompts": folder.limits MAX_FOLDER_BYTES
"adam: one prompt": folder.formats.adam.prompt _LONG_PROMPT
"adam: comparisons": folder.limits MAX_PATTERN_CHECKS
"adam: a skill's other files": folder.formats.adam.skills _MAX_RESOURCE_BYTES _MAX_RESOURCE_DEPTH
"adam: a schedule's": folder.formats.adam.schedules _LONGEST_DAYS
"a3s: ACL": folder.formats.a3s.acl _MAX_ITEMS _MAX_TOKEN_BYTES
"a3s: `allowed-tools`": folder.formats.a3s.allowed_tools MAX_ENTRIES MAX_ENTRY_LENGTH
"claude-code: `@` imports": folder.formats.claude_code.memory _MOST_HOPS
"claude-code: a skill's description": folder.formats.claude_code.parts.commands _LONGEST_DESCRIPTION
"claude-code: a directory": folder.formats.claude_code.selection.needed_files _MOST_DOCUMENTS _MOST_PROGRAM_FILES
A ConfigMap from `pack`: plan.configmaps CLIENT_SIDE_BYTES
A manifest for: cli.manifests.yaml_input MAX_DEPTH MAX_NODES_THROUGH_ALIASES

An Agent's name: cli.manifests.naming MAX_LENGTH
Keys that pods read: plan.sources.data MAX_KEYS; plan.sources.excerpt _LONGEST_KEY
Their values that the operator checks: plan.sources.data MAX_HELD_BYTES
The lag of: controller.progress _LONGEST_WAIT_SECONDS; plan.status.pod_counts _UNWRITTEN_SECONDS
Findings in the status: api.status MAX_FINDINGS; plan.status.findings _MAX_TEXT
Revisions in the history: api.status MAX_REVISIONS; plan.revisions.history _VERDICTS_KEPT
Snapshots of revisions: plan.revisions.history _SERVED_KEPT
The history's backup: plan.revisions.backup _MAX_BYTES
A failed start's findings: server.boot.logs TERMINATION_LOG_BYTES
A rollout without progress: plan.objects.deployment _PROGRESS_DEADLINE_SECONDS

JSON values in a request: server.memory.weights CONTAINER_VALUES
Files in a message: server.attachments.messages MAX_FILES
A tool result's files: server.attachments.results MAX_RESULT_BYTES
Files in one request: server.history MAX_REQUEST_FILES MAX_REQUEST_FILE_BYTES
Extracting a PDF's text: server.attachments.kinds PDF_SECONDS; server.tools.subprocesses.pdf_text MEMORY_BYTES
A PDF's text: server.tools.subprocesses.pdf_text MAX_CHARACTERS
An id: server.web.adapter MAX_ID_LENGTH; server.web.a2a.request_size MAX_ID_CHARACTERS
A page of `ListTasks`: server.runs.reader PAGE_BYTES PAGE_EVENTS
A request to `/mcp`: server.web.mcp.messages MAX_REST_BYTES
The reason for a refusal: server.web.adapter MAX_REASON_CHARACTERS
A chat at `/v1`: server.web.openai.body MAX_MESSAGES MAX_PARTS
A retry at `/v1`: server.web.openai.retries DECLARED_RETRY_MS UNDECLARED_RETRY_MS
Requests that follow one run: server.runs.task_queue MAX_COPYING_WATCHERS
A closed stream: server.web.openai.retries CANCEL_AFTER_SECONDS
A call of `/mcp`: server.web.mcp.ask SILENT_SECONDS
Approval forms: server.web.mcp.elicitation MAX_ROUNDS
Markdown on the chat page: server.web.ui.markdown MAX_CHARACTERS MAX_ELEMENTS MAX_DEPTH MAX_PROCESSOR_SECONDS
Approvals on the chat page: server.web.ui.lists MAX_LISTED_APPROVALS
A reply to `chat`: cli.agent.client MAX_LINE_BYTES SILENCE_SECONDS

Times that a run is cut off: server.runs.workers MAX_ATTEMPTS
What a reply of the model holds: server.models.providers.streams MAX_REPLY_CHARACTERS MAX_REPLY_PARTS MAX_EVENT_BYTES
A run, subagents included: server.runs.run MAX_STEPS MAX_STORED_BYTES MAX_SHOWN_CHARACTERS
Any history: server.loop.held_history MAX_CHARACTERS MIN_SUBAGENT_CHARACTERS MIN_PART_CHARACTERS
Histories of runs that wait: server.runs.workers MAX_RELEASED_CHARACTERS
The model's check: server.loop.model_check CHECK_SECONDS
A response of a model that reasons: server.models.adjustments REASONING_OUTPUT_TOKENS
A history, if neither: server.models.token_limits LARGEST_WINDOW
Stored arguments and results: server.loop.tool_steps DETAILED_STEPS MAX_DETAIL_CHARACTERS
Steps in a task: server.runs.steps MAX_LISTED_STEPS
Tools and approvals in an audit line: server.runs.audit MAX_LISTED
A recurring schedule's delay: server.runs.timers.schedules MAX_LAG_SECONDS
Open connections after SIGTERM: server.web.listener GRACE_SECONDS
A database statement: server.store.database TIMEOUT_SECONDS
Connections to PostgreSQL: server.store.postgresql.pool MAX_CONNECTIONS KEPT_CONNECTIONS

A tool's result: server.tools.toolbox MAX_RESULT_CHARACTERS
Checking a call's arguments: server.tools.schemas.arguments MAX_STEPS
A knowledge or skill file: folder.limits MAX_READABLE_BYTES
"`search_files`": server.tools.knowledge MAX_MATCHES MAX_LINE_CHARACTERS
A workspace file: server.tools.base MAX_MESSAGE_BYTES
A path in a call: server.tools.workspace.directory MAX_PATH_CHARACTERS
A listing or a search: server.tools.workspace.files MAX_LISTED; server.tools.subprocesses.grep MAX_LINE_CHARACTERS
"`grep`": server.tools.workspace.search GREP_SECONDS
"`{a,b}` in a glob": server.tools.workspace.globs MAX_ALTERNATIVES
A shell command: server.tools.workspace.commands BASH_MILLISECONDS STEP_SECONDS MAX_SECONDS
A command's or hook's output: server.shell MAX_OUTPUT_BYTES
The size of a call under those rules: server.shell_syntax MAX_CHARACTERS MAX_PIPES; server.loop.rules.matching MAX_WORK
A command line under: server.shell_syntax _MAX_NESTING; server.loop.rules.effects MAX_PATHS; server.loop.rules.shell_paths _MAX_DIRECTORIES
A command or path under: server.loop.rules.skill_limits MAX_MATCHED_CHARACTERS
A `/command`'s arguments: server.loop.commands.arguments _MAX_QUOTED_CHARACTERS
A script's source: folder.checks.script_source _MAX_KIB; server.tools.subprocesses.javascript HEAP_BYTES STACK_BYTES
Subagents through `Agent`: server.loop.scope MAX_DEPTH
A chain of remote agents: server.tools.remote_agents MAX_DEPTH
A remote agent's task: server.tools.remote_agents TASK_SECONDS REQUEST_SECONDS OUTAGE_SECONDS

Connecting and listing tools: server.tools.mcp.session MAX_PAGES
An answer, also of a remote agent: server.tools.base MAX_MESSAGE_BYTES
A server's instructions: server.tools.mcp.servers MAX_INSTRUCTION_CHARACTERS
A tool's description: server.tools.schemas.portable MAX_TOOL_DESCRIPTION
A schema: server.tools.schemas.rewriting MAX_LEVELS MAX_COPIED_CHARACTERS

Text from a claude-code hook: server.loop.hooks.json_output MAX_TEXT_CHARACTERS
"`Stop` hooks": server.loop.hooks.turn_hooks MAX_JSON_FOLLOW_UPS
An ollie hook: server.loop.hooks.text_hooks HOOK_SECONDS
An `OLLIE_<KEY>` variable: server.loop.hooks.text_hooks MAX_VARIABLE_BYTES
Further turns from `postTurn`: server.loop.turn MAX_FOLLOW_UPS
An ollie prompt command: server.loop.hooks.text_hooks PROMPT_SECONDS

A suite under `tests`: plan.objects.pod_roles _TEST_START_SECONDS
A pattern on one text: server.testing.patterns CPU_SECONDS; server.tools.subprocesses.patterns HEAP_BYTES
A mock's answer: folder.evals.mock_bodies MAX_ANSWER_CHARACTERS
A trace for the judge: server.testing.grading _TRACE_ENDS
The pause before a gate: plan.revisions.retries _FIRST_RETRY_SECONDS _LONGEST_RETRY_SECONDS
A gate's attempts that run out: plan.revisions.retries _MAX_BROKEN
A gate's attempts that an error: plan.revisions.retries _MAX_CUT_SHORT

Pages of `ListTasks` being read: server.runs.task_queue MAX_LISTS_AT_ONCE
A slow upload: server.web.admission UPLOAD_SECONDS PIECE_BYTES
A client that does not read: server.web.connections STALLED_SECONDS
Connections without: server.web.connections MAX_IDLE_CONNECTIONS
Headers of a request: server.web.auth MAX_HEADERS
The list of callers: plan.callers _MAX_ENTRY_BYTES
The difference from an issuer's clock: server.authentication.claims SKEW_SECONDS
The age of an issuer's keys: server.authentication.issuer_keys FRESH_SECONDS OUTAGE_SECONDS
Fetches of an issuer's keys: server.authentication.issuer_keys REFETCH_SECONDS
One such fetch: server.authentication.discovery FETCH_SECONDS MAX_DOCUMENT_BYTES MAX_REDIRECTS; server.authentication.signing_keys MAX_KEYS
"`JWT refused`": server.authentication.refusal_log LINES_PER_PERIOD PERIOD_SECONDS

Passes for changes in a row: controller.queue _URGENT_IN_A_ROW
Kept results: controller.reconcile.checks.results _ALWAYS_KEPT_BYTES _BULKY_BYTES_IN_ALL
Kept digests: controller.reconcile.sources.records _SMALL_BYTES _ALL_LARGE_BYTES
Their values, while: controller.reconcile.sources.fetcher _SHARED_SECONDS _SHARED_BYTES
Agents that a: plan.agent OperatorSettings.max_concurrent_rollouts
The time between an Agent's passes: controller.workers _RESYNC_SECONDS _LONGEST_RETRY_SECONDS
Cached objects: controller.kube.cache _SMALL_BYTES _ALL_LARGE_BYTES
A page of a list: controller.kube.list_pages MOST_OBJECTS _MOST_BYTES
A call of the API server: controller.kube.client REQUEST_SECONDS
A watch without an answer: controller.kube.watches _SILENT_SECONDS _UNANSWERED_SECONDS
Nesting in an object: controller.kube.decoding MAX_DEPTH
