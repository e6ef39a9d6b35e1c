# Prometheus alert rules for the operator and the agents. The chart wraps them in a PrometheusRule,
# and puts its own release's labels in place of the two jobs. Plain Prometheus can load this file.
groups:
  - name: agentfolder
    rules:
      - alert: AgentfolderNoLeader
        expr: absent(agentfolder_leader{job="agentfolder-metrics"} == 1)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No agentfolder operator is at work.
          description: >-
            Agents go on serving, but no change reaches them. Look at the operator's pods and
            their logs.
      - alert: AgentfolderReconcileErrors
        expr: |
          sum(rate(agentfolder_reconcile_total{job="agentfolder-metrics", result="error"}[10m]))
            / sum(rate(agentfolder_reconcile_total{job="agentfolder-metrics"}[10m])) > 0.1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The agentfolder operator fails to reconcile.
          description: >-
            {{ $value | humanizePercentage }} of its passes end in an error. Its log names the
            Agents and the cause.
      - alert: AgentfolderQueueBacklog
        expr: max(agentfolder_queue_depth{job="agentfolder-metrics"}) > 20
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The agentfolder operator is falling behind.
          description: >-
            {{ $value }} Agents are waiting for a pass. Check the operator's CPU and the API
            server's latency.
      - alert: AgentfolderAgentsNotReady
        expr: |
          max by (reason) (
            agentfolder_agents{job="agentfolder-metrics", reason!~"Ready|Suspended"}
          ) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Agents are not ready.
          description: >-
            Agents with the reason {{ $labels.reason }}: {{ $value }}. Find them with
            "agentfolder status -A".
      - alert: AgentfolderInvalidProfiles
        expr: max(agentfolder_invalid_profiles{job="agentfolder-metrics"}) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The agentfolder operator cannot use a profile.
          description: >-
            Invalid profiles: {{ $value }}. Their Agents go on serving, but no change reaches them.
            The operator's log names the profile and the key.
      - alert: AgentfolderModelRejected
        expr: max(agentfolder_agents{job="agentfolder-metrics", reason="ModelRejected"}) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Agents cannot start, because their model's provider refuses them.
          description: >-
            Agents whose key or model is refused at start: {{ $value }}. Find them with
            "agentfolder status -A".

  - name: agentfolder-agents
    rules:
      # increase() extrapolates, so a count is compared with the half below it.
      # The second part is for an agent that runs seldom, as on a schedule.
      - alert: AgentfolderRunsFailing
        expr: |
          sum by (namespace, agent) (
            increase(agentfolder_runs_total{job="agentfolder-agents", state="failed"}[15m])
          ) > 2.5 > 0.25 * sum by (namespace, agent) (
            increase(agentfolder_runs_total{job="agentfolder-agents", state=~"completed|failed"}[15m])
          )
          or
          sum by (namespace, agent) (
            increase(agentfolder_runs_total{job="agentfolder-agents", state="failed"}[6h])
          ) > 2.5 unless sum by (namespace, agent) (
            increase(agentfolder_runs_total{job="agentfolder-agents", state="completed"}[6h])
          ) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: An agent's runs fail.
          description: >-
            Many of the latest runs of {{ $labels.namespace }}/{{ $labels.agent }} have failed. See why
            with "agentfolder runs {{ $labels.agent }} -n {{ $labels.namespace }}".
      # Times and not counts, so that it lasts until a call is taken again, on any replica.
      - alert: AgentfolderModelCallsRefused
        expr: |
          max by (namespace, agent, model) (
            agentfolder_model_last_call_timestamp_seconds{job="agentfolder-agents", result="refused"}
          ) unless max by (namespace, agent, model) (
            agentfolder_model_last_call_timestamp_seconds{job="agentfolder-agents", result="success"}
          ) > max by (namespace, agent, model) (
            agentfolder_model_last_call_timestamp_seconds{job="agentfolder-agents", result="refused"}
          )
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: The model's provider refuses a running agent.
          description: >-
            A call of {{ $labels.namespace }}/{{ $labels.agent }} to {{ $labels.model }} was refused,
            and none has succeeded since. Check the key, the account's credit and the model's name.
      # Every replica reports the whole queue and the whole budget, so these take the max.
      # A full queue goes up and down a little, so only a fall of a tenth counts as shrinking.
      - alert: AgentfolderRunQueueGrowing
        expr: |
          max by (namespace, agent) (agentfolder_runs_queued{job="agentfolder-agents"}) > 10
          unless
          max by (namespace, agent) (agentfolder_runs_queued{job="agentfolder-agents"})
            < 0.9 * max by (namespace, agent) (
              agentfolder_runs_queued{job="agentfolder-agents"} offset 10m
            )
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: An agent's queue does not shrink.
          description: >-
            {{ $value }} runs of {{ $labels.namespace }}/{{ $labels.agent }} wait for a worker. Raise
            its WORKERS or replicas, or look for a slow model or tool.
      - alert: AgentfolderBudgetNearlySpent
        expr: |
          max by (namespace, agent, budget) (
            agentfolder_budget_used{job="agentfolder-agents"}
              / (agentfolder_budget_limit{job="agentfolder-agents"} > 0)
          ) >= 0.8
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: An agent's daily budget is nearly spent.
          description: >-
            {{ $labels.namespace }}/{{ $labels.agent }} has used {{ $value | humanizePercentage }} of
            budget.{{ $labels.budget }}. At 100%, messages are refused until 00:00 UTC.
      - alert: AgentfolderDatabaseRefusesWrites
        expr: |
          max by (namespace, agent) (
            agentfolder_database_refuses_writes{job="agentfolder-agents"}
          ) > 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: An agent's database is full or read-only.
          description: >-
            {{ $labels.namespace }}/{{ $labels.agent }} refuses every message. Raise its storage.size
            or lower its RUN_RETENTION_DAYS, or look at its PostgreSQL.
