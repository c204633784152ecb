# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#
# For "promtool test rules". selftests/tools/monitoring.sh adds a thousand hosts.

rule_files: [mrc.rules.yml]

tests:
  - name: a host that is sure settles another's doubt, and the alert ends with the fault
    interval: 1m
    input_series:
      - series: mrc_fault_age_seconds{instance="h0", plane="0", symptom="length", fault="link a s or switch s", element="link a s"}
        values: 0+60x5 stale
      - series: mrc_fault_age_seconds{instance="h0", plane="0", symptom="length", fault="link a s or switch s", element="switch s"}
        values: 0+60x5 stale
      - series: mrc_fault_age_seconds{instance="h1", plane="0", symptom="lossy", fault="switch s", element="switch s"}
        values: 0+60x5 stale
      - series: mrc_fault_suspect{instance="h1", element="switch s"}
        values: 1x5 stale
    alert_rule_test:
      - eval_time: 3m
        alertname: MrcFabricFault
        exp_alerts:
          - exp_labels: {severity: warning, plane: "0", element: switch s}
            exp_annotations:
              summary: switch s is faulty
              description: "Hosts that report it: 2. Symptoms: length lossy."
      - {eval_time: 7m, alertname: MrcFabricFault, exp_alerts: []}

  - name: doubts that share a switch name it, a lone doubt names its link, and two links stay two
    interval: 1m
    input_series:
      - {series: 'mrc_fault_age_seconds{instance="h0", plane="0", fault="link h0 a or switch a", element="link h0 a"}', values: 1x5}
      - {series: 'mrc_fault_age_seconds{instance="h0", plane="0", fault="link h0 a or switch a", element="switch a"}', values: 1x5}
      - {series: 'mrc_fault_age_seconds{instance="h1", plane="0", fault="link h1 a or switch a", element="link h1 a"}', values: 1x5}
      - {series: 'mrc_fault_age_seconds{instance="h1", plane="0", fault="link h1 a or switch a", element="switch a"}', values: 1x5}
      - {series: 'mrc_fault_age_seconds{instance="h0", plane="1", fault="link h0 b or switch b", element="link h0 b"}', values: 1x5}
      - {series: 'mrc_fault_age_seconds{instance="h0", plane="1", fault="link h0 b or switch b", element="switch b"}', values: 1x5}
      - {series: 'mrc_fault_age_seconds{instance="h0", plane="2", fault="link c s or link d s", element="link c s"}', values: 1x5}
      - {series: 'mrc_fault_age_seconds{instance="h0", plane="2", fault="link c s or link d s", element="link d s"}', values: 1x5}
    promql_expr_test:
      - expr: mrc:faulty_element:hosts + 0
        eval_time: 3m
        exp_samples:
          - {labels: '{plane="0", element="switch a"}', value: 2}
          - {labels: '{plane="1", element="link h0 b"}', value: 1}
          - {labels: '{plane="2", element="link c s or link d s"}', value: 1}

  - name: a leaf that is switched off hides its links, and no others
    interval: 1m
    input_series:
      - {series: 'mrc_fault_age_seconds{instance="h0", plane="0", fault="link h0 a", element="link h0 a"}', values: 1x5}
      - {series: 'mrc_fault_age_seconds{instance="h1", plane="0", fault="link a s", element="link a s"}', values: 1x5}
      - {series: 'mrc_fault_age_seconds{instance="h2", plane="0", fault="switch a", element="switch a"}', values: 1x5}
      - {series: 'mrc_fault_age_seconds{instance="h2", plane="0", fault="link h2 ab", element="link h2 ab"}', values: 1x5}
    promql_expr_test:
      - expr: mrc:faulty_element:hosts + 0
        eval_time: 3m
        exp_samples:
          - {labels: '{plane="0", element="switch a"}', value: 1}
          - {labels: '{plane="0", element="link h2 ab"}', value: 1}

  - name: what is wrong with one host names that host
    interval: 1m
    input_series:
      - {series: 'mrc_fault_suspect{instance="a", device="mrc0", plane="1", element="path from eth1 to 10.0.0.2"}', values: 1x20}
      - {series: 'mrc_fault_suspect{instance="a", device="mrc0", plane="1", element="path from eth1 to 10.0.0.3"}', values: 1x20}
      - {series: 'mrc_plane_state{instance="a", device="mrc0", plane="0", state="absent"}', values: 0x20}
      - {series: 'mrc_plane_state{instance="b", device="mrc0", plane="0", state="absent"}', values: 1x20}
      - {series: 'mrc_problems{instance="a", device="mrc0"}', values: 0x20}
      - {series: 'mrc_problems{instance="b", device="mrc0"}', values: 2x20}
      - {series: 'mrc_config_last_reload_successful{instance="b"}', values: 0x20}
      - {series: 'up{job="mrcd", instance="c"}', values: 0x20}
      - {series: 'up{job="node", instance="d"}', values: 0x20}
    alert_rule_test:
      - eval_time: 20m
        alertname: MrcPortFault
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, device: mrc0, plane: "1"}
            exp_annotations: {summary: plane 1 of a is faulty}
      - eval_time: 20m
        alertname: MrcPlaneMissing
        exp_alerts:
          - exp_labels: {severity: warning, instance: b, device: mrc0, plane: "0"}
            exp_annotations: {summary: b lacks the interface of plane 0}
      - eval_time: 20m
        alertname: MrcHostProblem
        exp_alerts:
          - exp_labels: {severity: warning, instance: b}
            exp_annotations: {summary: 'b has a problem; see "ip mrc health" and the log of mrcd'}
      - eval_time: 20m
        alertname: MrcDaemonDown
        exp_alerts:
          - exp_labels: {severity: warning, job: mrcd, instance: c}
            exp_annotations: {summary: mrcd does not answer on c}

  - name: a drain that some hosts lack, and one that has been forgotten
    interval: 1m
    input_series:
      - {series: 'mrc_healthy{instance="a"}', values: 0x1500}
      - {series: 'mrc_healthy{instance="b"}', values: 0x1500}
      - {series: 'mrc_drain{instance="a", element="switch s", state="passes"}', values: 1x1500}
      - {series: 'mrc_drain{instance="a", element="switch t", state="passes"}', values: 1x1500}
      - {series: 'mrc_drain{instance="b", element="switch t", state="fails"}', values: 1x1500}
    alert_rule_test:
      - eval_time: 10m
        alertname: MrcDrainIncomplete
        exp_alerts:
          - exp_labels: {severity: warning, element: switch s}
            exp_annotations: {summary: "switch s is drained, but not on 1 of the hosts"}
      - {eval_time: 23h, alertname: MrcDrainForgotten, exp_alerts: []}
      - eval_time: 25h
        alertname: MrcDrainForgotten
        exp_alerts:
          - exp_labels: {severity: info, element: switch s}
            exp_annotations: {summary: "switch s has passed its probes for a day, and is still drained"}
