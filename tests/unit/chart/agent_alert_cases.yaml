# Cases for `promtool test rules`, on the agents that a release "agentfolder" in "platform" scrapes.
rule_files: [rules.yaml]
evaluation_interval: 1m
tests:
  - name: a few failures among many runs, two on their own, and another release's trouble
    interval: 1m
    input_series:
      - series: agentfolder_runs_total{job="platform/agentfolder-agents", namespace="shop", agent="desk", pod="a", state="failed"}
        values: 0+2x30
      - series: agentfolder_runs_total{job="platform/agentfolder-agents", namespace="shop", agent="desk", pod="b", state="completed"}
        values: 0+20x30
      - series: agentfolder_runs_total{job="platform/agentfolder-agents", namespace="shop", agent="quiet", pod="a", state="failed"}
        values: 0x5 2x24
      - series: agentfolder_runs_total{job="other/agentfolder-agents", namespace="lab", agent="desk", pod="a", state="failed"}
        values: 0+9x30
    promql_expr_test:
      - expr: count_over_time(ALERTS{alertstate="firing", agent!=""}[30m])
        eval_time: 30m
        exp_samples: []

  - name: half of the runs fail over two replicas, until a fix
    interval: 1m
    input_series:
      - series: agentfolder_runs_total{job="platform/agentfolder-agents", namespace="shop", agent="desk", pod="a", state="failed"}
        values: 0+1x20 20x20
      - series: agentfolder_runs_total{job="platform/agentfolder-agents", namespace="shop", agent="desk", pod="b", state="failed"}
        values: 0+1x20 20x20
      - series: agentfolder_runs_total{job="platform/agentfolder-agents", namespace="shop", agent="desk", pod="a", state="completed"}
        values: 0+2x41
      - series: agentfolder_runs_total{job="platform/agentfolder-agents", namespace="lab", agent="desk", pod="a", state="completed"}
        values: 0+90x41
    alert_rule_test:
      - alertname: AgentfolderRunsFailing
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: shop, agent: desk}
            exp_annotations:
              summary: An agent's runs fail.
              description: Many of the latest runs of shop/desk have failed. See why with "agentfolder runs desk -n shop".
      - {alertname: AgentfolderRunsFailing, eval_time: 40m}

  - name: three hourly runs fail, and the fourth completes
    interval: 1m
    input_series:
      - series: agentfolder_runs_total{job="platform/agentfolder-agents", namespace="shop", agent="desk", pod="a", state="failed"}
        values: 0x29 1x59 2x59 3x90
      - series: agentfolder_runs_total{job="platform/agentfolder-agents", namespace="shop", agent="desk", pod="a", state="completed"}
        values: 0x209 1x30
    alert_rule_test:
      - {alertname: AgentfolderRunsFailing, eval_time: 140m}
      - alertname: AgentfolderRunsFailing
        eval_time: 200m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: shop, agent: desk}
            exp_annotations:
              summary: An agent's runs fail.
              description: Many of the latest runs of shop/desk have failed. See why with "agentfolder runs desk -n shop".
      - {alertname: AgentfolderRunsFailing, eval_time: 215m}

  - name: a pod's very first call is refused, and much later another replica's is taken
    interval: 1m
    input_series:
      - series: agentfolder_model_last_call_timestamp_seconds{job="platform/agentfolder-agents", namespace="shop", agent="desk", pod="a", model="large", result="refused"}
        values: _x2 120x60
      - series: agentfolder_model_last_call_timestamp_seconds{job="platform/agentfolder-agents", namespace="shop", agent="desk", pod="b", model="large", result="success"}
        values: 60x39 2400x22
      - series: agentfolder_model_last_call_timestamp_seconds{job="platform/agentfolder-agents", namespace="shop", agent="desk", pod="a", model="small", result="success"}
        values: 0+60x62
    alert_rule_test:
      - alertname: AgentfolderModelCallsRefused
        eval_time: 35m
        exp_alerts:
          - exp_labels: {severity: critical, namespace: shop, agent: desk, model: large}
            exp_annotations:
              summary: The model's provider refuses a running agent.
              description: A call of shop/desk to large was refused, and none has succeeded since. Check the key, the account's credit and the model's name.
      - {alertname: AgentfolderModelCallsRefused, eval_time: 41m}

  - name: a key that has never worked, until its rotation replaces the pod
    interval: 1m
    input_series:
      - series: agentfolder_model_last_call_timestamp_seconds{job="platform/agentfolder-agents", namespace="shop", agent="desk", pod="a", model="large", result="refused"}
        values: 30x9 stale
    alert_rule_test:
      - alertname: AgentfolderModelCallsRefused
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: critical, namespace: shop, agent: desk, model: large}
            exp_annotations:
              summary: The model's provider refuses a running agent.
              description: A call of shop/desk to large was refused, and none has succeeded since. Check the key, the account's credit and the model's name.
      - {alertname: AgentfolderModelCallsRefused, eval_time: 11m}

  - name: one refusal between calls that are taken
    interval: 1m
    input_series:
      - series: agentfolder_model_last_call_timestamp_seconds{job="platform/agentfolder-agents", namespace="shop", agent="desk", pod="a", model="large", result="refused"}
        values: _x2 120x18
      - series: agentfolder_model_last_call_timestamp_seconds{job="platform/agentfolder-agents", namespace="shop", agent="desk", pod="a", model="large", result="success"}
        values: 60x3 240+60x16
    promql_expr_test:
      - expr: count_over_time(ALERTS{alertstate="firing", agent!=""}[20m])
        eval_time: 20m
        exp_samples: []

  - name: a batch that is worked off, and a short queue that two replicas both report
    interval: 1m
    input_series:
      - series: agentfolder_runs_queued{job="platform/agentfolder-agents", namespace="shop", agent="batch", pod="a"}
        values: 0x10 500-10x40
      - series: agentfolder_runs_queued{job="platform/agentfolder-agents", namespace="shop", agent="desk", pod="a"}
        values: 8x50
      - series: agentfolder_runs_queued{job="platform/agentfolder-agents", namespace="shop", agent="desk", pod="b"}
        values: 8x50
    promql_expr_test:
      - expr: count_over_time(ALERTS{alertstate="firing", agent!=""}[50m])
        eval_time: 50m
        exp_samples: []

  - name: a queue grows while its pod is replaced, stays full, and then shrinks
    interval: 1m
    input_series:
      - series: agentfolder_runs_queued{job="platform/agentfolder-agents", namespace="shop", agent="desk", pod="a"}
        values: 0+10x9 stale
      - series: agentfolder_runs_queued{job="platform/agentfolder-agents", namespace="shop", agent="desk", pod="b"}
        values: _x8 80+10x22 300x20 290-10x5
    alert_rule_test:
      - alertname: AgentfolderRunQueueGrowing
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: shop, agent: desk}
            exp_annotations:
              summary: An agent's queue does not shrink.
              description: 200 runs of shop/desk wait for a worker. Raise its WORKERS or replicas, or look for a slow model or tool.
      - alertname: AgentfolderRunQueueGrowing
        eval_time: 50m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: shop, agent: desk}
            exp_annotations:
              summary: An agent's queue does not shrink.
              description: 300 runs of shop/desk wait for a worker. Raise its WORKERS or replicas, or look for a slow model or tool.
      - {alertname: AgentfolderRunQueueGrowing, eval_time: 55m}

  - name: a queue that hovers at MAX_QUEUED_RUNS
    interval: 1m
    input_series:
      - series: agentfolder_runs_queued{job="platform/agentfolder-agents", namespace="shop", agent="desk", pod="a"}
        values: 996x4 993x4 995x4 992x4 996x4 994x4
    promql_expr_test:
      - expr: sum(count_over_time(ALERTS{alertstate="firing", agent="desk"}[30m]))
        eval_time: 29m
        exp_samples: [{value: 15}]

  - name: half a budget that two replicas both report, and a budget of nothing
    interval: 1m
    input_series:
      - series: agentfolder_budget_used{job="platform/agentfolder-agents", namespace="shop", agent="desk", pod="a", budget="dailyTokens"}
        values: 500x10
      - series: agentfolder_budget_limit{job="platform/agentfolder-agents", namespace="shop", agent="desk", pod="a", budget="dailyTokens"}
        values: 1000x10
      - series: agentfolder_budget_used{job="platform/agentfolder-agents", namespace="shop", agent="desk", pod="b", budget="dailyTokens"}
        values: 500x10
      - series: agentfolder_budget_limit{job="platform/agentfolder-agents", namespace="shop", agent="desk", pod="b", budget="dailyTokens"}
        values: 1000x10
      - series: agentfolder_budget_used{job="platform/agentfolder-agents", namespace="shop", agent="off", pod="a", budget="dailyUSD"}
        values: 3x10
      - series: agentfolder_budget_limit{job="platform/agentfolder-agents", namespace="shop", agent="off", pod="a", budget="dailyUSD"}
        values: 0x10
    promql_expr_test:
      - expr: count_over_time(ALERTS{alertstate="firing", agent!=""}[10m])
        eval_time: 10m
        exp_samples: []

  - name: one budget of two is nearly spent, until midnight
    interval: 1m
    input_series:
      - series: agentfolder_budget_used{job="platform/agentfolder-agents", namespace="shop", agent="desk", pod="a", budget="dailyUSD"}
        values: 15x4 17x4 0x4
      - series: agentfolder_budget_limit{job="platform/agentfolder-agents", namespace="shop", agent="desk", pod="a", budget="dailyUSD"}
        values: 20x14
      - series: agentfolder_budget_used{job="platform/agentfolder-agents", namespace="shop", agent="desk", pod="a", budget="dailyTokens"}
        values: 100x14
      - series: agentfolder_budget_limit{job="platform/agentfolder-agents", namespace="shop", agent="desk", pod="a", budget="dailyTokens"}
        values: 1000x14
    alert_rule_test:
      - {alertname: AgentfolderBudgetNearlySpent, eval_time: 4m}
      - alertname: AgentfolderBudgetNearlySpent
        eval_time: 7m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: shop, agent: desk, budget: dailyUSD}
            exp_annotations:
              summary: An agent's daily budget is nearly spent.
              description: shop/desk has used 85% of budget.dailyUSD. At 100%, messages are refused until 00:00 UTC.
      - {alertname: AgentfolderBudgetNearlySpent, eval_time: 10m}

  - name: a database is full for a while
    interval: 1m
    input_series:
      - series: agentfolder_database_refuses_writes{job="platform/agentfolder-agents", namespace="shop", agent="desk", pod="a"}
        values: 0 1x4 0x4
    alert_rule_test:
      - {alertname: AgentfolderDatabaseRefusesWrites, eval_time: 2m}
      - alertname: AgentfolderDatabaseRefusesWrites
        eval_time: 4m
        exp_alerts:
          - exp_labels: {severity: critical, namespace: shop, agent: desk}
            exp_annotations:
              summary: An agent's database is full or read-only.
              description: shop/desk refuses every message. Raise its storage.size or lower its RUN_RETENTION_DAYS, or look at its PostgreSQL.
      - {alertname: AgentfolderDatabaseRefusesWrites, eval_time: 7m}
