# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#
# Prometheus rules for a fabric whose hosts run mrcd, scraped by the job "mrcd". Many hosts report
# one fault, some of them with two candidates for its cause. These rules raise one alert for it.

groups:
  - name: mrc
    rules:
      # How many hosts report each fault, for each of its candidates.
      - record: mrc:candidate:hosts
        expr: |
          count by (plane, fault, element) (mrc_fault_age_seconds{element=~"(link|switch) .*"})

      # A candidate that some host is sure of comes first. Next comes one that explains more
      # faults, and then a link, since cables fail more often than switches.
      - record: mrc:candidate:rank
        expr: |
          0 * mrc:candidate:hosts + on (element) group_left
          sum by (element) (
              label_replace(1e6 * group by (element) (mrc_fault_suspect == 1), "for", "sure", "", "")
            or label_replace(count by (element) (mrc:candidate:hosts), "for", "faults", "", "")
            or 0.5 * group by (element) (mrc:candidate:hosts{element=~"link .*"})
          )

      - record: mrc:best_candidate:hosts
        expr: |
          mrc:candidate:hosts
          and (mrc:candidate:rank == on (fault) group_left max by (fault) (mrc:candidate:rank))

      # Where two links rank the same, the cause is "link A B or link C D".
      - record: mrc:cause:hosts
        expr: |
          sum by (plane, element) (
              mrc:best_candidate:hosts
              and on (fault) count by (fault) (mrc:best_candidate:hosts) == 1
            or label_replace(
              max by (plane, fault) (mrc:best_candidate:hosts)
              and on (fault) count by (fault) (mrc:best_candidate:hosts) > 1,
              "element", "$1", "fault", "(.*)")
          )

      # The same without the links of a faulty switch, which lose carrier with it.
      - record: mrc:faulty_element:hosts
        expr: |
          mrc:cause:hosts unless on (element) (
            (
                label_replace(mrc:cause:hosts, "end", "$1", "element", "link (\\S+) \\S+")
              or label_replace(mrc:cause:hosts, "end", "$1", "element", "link \\S+ (\\S+)")
            )
            and on (end)
            label_replace(mrc:cause:hosts{element=~"switch .*"}, "end", "$1", "element", "switch (.*)")
          )

      - alert: MrcFabricFault
        expr: mrc:faulty_element:hosts
        for: 1m
        labels:
          severity: warning
        annotations:
          summary: '{{ $labels.element }} is faulty'
          description: >-
            Hosts that report it: {{ $value }}. Symptoms:
            {{- $name := $labels.element }}
            {{- range printf "group by (symptom) (mrc_fault_age_seconds{element=%q} or mrc_fault_age_seconds{fault=%q})" $name $name | query | sortByLabel "symptom" }}
            {{ .Labels.symptom }}{{ end }}.

      # Without SRv6, a host can name only its own port, or the path from there to a peer.
      - alert: MrcPortFault
        expr: group by (instance, device, plane) (mrc_fault_suspect{element=~"(port|path) .*"})
        for: 1m
        labels:
          severity: warning
        annotations:
          summary: 'plane {{ $labels.plane }} of {{ $labels.instance }} is faulty'

      - alert: MrcPlaneMissing
        expr: group by (instance, device, plane) (mrc_plane_state{state="absent"} == 1)
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: '{{ $labels.instance }} lacks the interface of plane {{ $labels.plane }}'

      - alert: MrcHostProblem
        expr: group by (instance) (mrc_problems > 0 or mrc_config_last_reload_successful == 0)
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: '{{ $labels.instance }} has a problem; see "ip mrc health" and the log of mrcd'

      - alert: MrcDaemonDown
        expr: up{job="mrcd"} == 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: 'mrcd does not answer on {{ $labels.instance }}'

      - alert: MrcDrainIncomplete
        expr: |
          scalar(count(mrc_healthy)) - count by (element) (mrc_drain{element=~"switch .*"}) > 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: '{{ $labels.element }} is drained, but not on {{ $value }} of the hosts'

      - alert: MrcDrainForgotten
        expr: |
          group by (element) (mrc_drain{state="passes"})
          unless group by (element) (mrc_drain{state="fails"})
        for: 24h
        labels:
          severity: info
        annotations:
          summary: '{{ $labels.element }} has passed its probes for a day, and is still drained'
