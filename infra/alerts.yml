groups:
  - name: quartet
    rules:
      - alert: QuartetUnreachable
        expr: up{job=~"quartet.*"} == 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: The gateway at {{ $labels.instance }} is down, or refuses the metrics key.

      - alert: QuartetReplicaDown
        expr: quartet_up == 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.deployable }} at {{ $labels.replica }} does not answer."

      - alert: QuartetFailing
        expr: >-
          sum by (route) (rate(quartet_requests_total{service="gateway", route=~"/v1/.*", status=~"5.."}[5m]))
          / sum by (route) (rate(quartet_requests_total{service="gateway", route=~"/v1/.*"}[5m])) > 0.05
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: Over 5% of the requests to {{ $labels.route }} fail. quartet_refusals_total has the codes.

      # `increase` cannot see the first of a kind, as that creates the series.
      - alert: QuartetStorageFault
        expr: >-
          sum by (code) (
            quartet_refusals_total{code=~"disk_full|damaged_pointer|database_.*|keys_unavailable"}
            unless quartet_refusals_total == quartet_refusals_total offset 10m
          )
        labels: { severity: critical }
        annotations:
          summary: Requests are refused with {{ $labels.code }}.

      - alert: QuartetNoModel
        expr: >-
          quartet_up{deployable!~"gateway|trainer"} == 1
          unless on (deployable, replica) quartet_model_info
        for: 30m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.deployable }} has no model. `quartet status` says why."

      - alert: QuartetVersionsDiffer
        expr: count by (model) (count by (model, version) (quartet_model_info)) > 1
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: Replicas serve different versions of {{ $labels.model }}.

      - alert: QuartetOverloaded
        expr: sum by (route) (rate(quartet_refusals_total{code="overloaded"}[5m])) > 0
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.route }} keeps refusing work. Add a replica."

      - alert: QuartetRefusingInput
        expr: >-
          sum by (route) (increase(quartet_requests_total{service!="gateway", status=~"413|415|422"}[1h])) > 50
          > sum by (route) (increase(quartet_requests_total{service!="gateway"}[1h])) / 4
        labels: { severity: warning }
        annotations:
          summary: Over a quarter of the last hour's requests to {{ $labels.route }} had input that it cannot use.

  # The last six hours against the week before them, across versions, so that a promotion shows too.
  - name: quartet-drift
    interval: 2m
    rules:
      - record: quartet:outcomes:recent
        expr: sum by (route, field, value) (increase(quartet_outcomes_total[6h]))

      - record: quartet:outcomes:before
        expr: sum by (route, field, value) (increase(quartet_outcomes_total[7d] offset 6h))

      # A value that only one of the two periods has counts as 0 in the other.
      - record: quartet:outcomes:seen
        expr: quartet:outcomes:recent or 0 * quartet:outcomes:before

      - record: quartet:outcomes:expected
        expr: >-
          (quartet:outcomes:before or 0 * quartet:outcomes:recent)
          / ignoring (value) group_left () (sum without (value) (quartet:outcomes:before) >= 1000)
          * ignoring (value) group_left () sum without (value) (quartet:outcomes:recent)

      - alert: QuartetDrift
        expr: >-
          abs(quartet:outcomes:seen - quartet:outcomes:expected) > 30
          and (
            quartet:outcomes:seen > 2 * quartet:outcomes:expected
            or quartet:outcomes:seen < quartet:outcomes:expected / 2
          )
        for: 30m
        labels: { severity: warning }
        annotations:
          summary: The share of {{ $labels.field }}={{ $labels.value }} on {{ $labels.route }} has doubled or halved.
