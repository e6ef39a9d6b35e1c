# Cases for `promtool test rules`, on the rules of a release "agentfolder" in the namespace "platform".
rule_files: [rules.yaml]
evaluation_interval: 1m
tests:
  - name: a healthy operator with a standby, a short rollout and a rare error
    interval: 1m
    input_series:
      - series: agentfolder_leader{job="agentfolder-metrics", namespace="platform", pod="a"}
        values: 1x10 0x20
      - series: agentfolder_leader{job="agentfolder-metrics", namespace="platform", pod="b"}
        values: 0x12 1x18
      - series: agentfolder_reconcile_total{job="agentfolder-metrics", namespace="platform", result="success"}
        values: 0+50x30
      - series: agentfolder_reconcile_total{job="agentfolder-metrics", namespace="platform", result="error"}
        values: 0+1x30
      - series: agentfolder_queue_depth{job="agentfolder-metrics", namespace="platform"}
        values: 0x25 500x4
      - series: agentfolder_invalid_profiles{job="agentfolder-metrics", namespace="platform"}
        values: 0x9 1x2 0x17
      - series: agentfolder_agents{job="agentfolder-metrics", namespace="platform", reason="Ready"}
        values: 9x30
      - series: agentfolder_agents{job="agentfolder-metrics", namespace="platform", reason="Suspended"}
        values: 1x30
      - series: agentfolder_agents{job="agentfolder-metrics", namespace="platform", reason="RollingOut"}
        values: 0x25 1x4
    promql_expr_test:
      - expr: count_over_time(ALERTS{alertstate="firing"}[30m])
        eval_time: 30m
        exp_samples: []

  - name: only a standby is left, while another release has a leader
    interval: 1m
    input_series:
      - series: agentfolder_leader{job="agentfolder-metrics", namespace="platform"}
        values: 0x10
      - series: agentfolder_leader{job="agentfolder-metrics", namespace="elsewhere"}
        values: 1x10
    alert_rule_test:
      - alertname: AgentfolderNoLeader
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: No agentfolder operator is at work.
              description: Agents go on serving, but no change reaches them. Look at the operator's pods and their logs.

  - name: errors, a backlog and invalid folders that last
    interval: 1m
    input_series:
      - series: agentfolder_reconcile_total{job="agentfolder-metrics", namespace="platform", result="success"}
        values: 0+30x30
      - series: agentfolder_reconcile_total{job="agentfolder-metrics", namespace="platform", result="error"}
        values: 0+10x30
      - series: agentfolder_queue_depth{job="agentfolder-metrics", namespace="platform"}
        values: 80x30
      - series: agentfolder_agents{job="agentfolder-metrics", namespace="platform", reason="FolderInvalid"}
        values: 2x30
    alert_rule_test:
      - alertname: AgentfolderReconcileErrors
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: The agentfolder operator fails to reconcile.
              description: 25% of its passes end in an error. Its log names the Agents and the cause.
      - alertname: AgentfolderQueueBacklog
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: The agentfolder operator is falling behind.
              description: 80 Agents are waiting for a pass. Check the operator's CPU and the API server's latency.
      - alertname: AgentfolderAgentsNotReady
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, reason: FolderInvalid}
            exp_annotations:
              summary: Agents are not ready.
              description: 'Agents with the reason FolderInvalid: 2. Find them with "agentfolder status -A".'

  - name: a model is rejected at start for long, after a typo that was corrected in time
    interval: 1m
    input_series:
      - series: agentfolder_agents{job="agentfolder-metrics", namespace="platform", reason="ModelRejected"}
        values: 1x3 0x5 4x10
    alert_rule_test:
      - {alertname: AgentfolderModelRejected, eval_time: 6m}
      - alertname: AgentfolderModelRejected
        eval_time: 16m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: Agents cannot start, because their model's provider refuses them.
              description: 'Agents whose key or model is refused at start: 4. Find them with "agentfolder status -A".'

  - name: both replicas have read one invalid profile
    interval: 1m
    input_series:
      - series: agentfolder_invalid_profiles{job="agentfolder-metrics", namespace="platform", pod="a"}
        values: 1x10
      - series: agentfolder_invalid_profiles{job="agentfolder-metrics", namespace="platform", pod="b"}
        values: 1x10
    alert_rule_test:
      - alertname: AgentfolderInvalidProfiles
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: The agentfolder operator cannot use a profile.
              description: "Invalid profiles: 1. Their Agents go on serving, but no change reaches them. The operator's log names the profile and the key."
