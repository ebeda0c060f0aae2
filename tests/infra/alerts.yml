# For `promtool test rules`: each alert beside a case that must stay quiet.
rule_files: [../../infra/alerts.yml]
evaluation_interval: 2m

tests:
  - interval: 1m
    input_series:
      - { series: 'up{job="quartet", instance="a"}', values: 1x60 }
      - { series: 'up{job="quartet-gateways", instance="b"}', values: 0x60 }
      - { series: 'quartet_up{deployable="phq9", replica="a"}', values: 1x60 }
      - { series: 'quartet_up{deployable="phq9", replica="b"}', values: 1x60 }
      - { series: 'quartet_up{deployable="battery", replica="c"}', values: 1x60 }
      - { series: 'quartet_up{deployable="trainer", replica="d"}', values: 1x60 }
      - { series: 'quartet_up{deployable="summarizer", replica="e"}', values: 0x60 }
      - { series: 'quartet_model_info{deployable="phq9", replica="a", model="m", version="1"}', values: 1x60 }
      - { series: 'quartet_model_info{deployable="phq9", replica="b", model="m", version="2"}', values: 1x60 }
      - { series: 'quartet_requests_total{service="gateway", route="/v1/a", status="200"}', values: 0+90x60 }
      - { series: 'quartet_requests_total{service="gateway", route="/v1/a", status="503"}', values: 0+10x60 }
      - { series: 'quartet_requests_total{service="gateway", route="/v1/b", status="200"}', values: 0+99x60 }
      - { series: 'quartet_requests_total{service="gateway", route="/v1/b", status="503"}', values: 0+1x60 }
      - { series: 'quartet_requests_total{service="phq9", route="/v1/c", status="200"}', values: 0+5x60 }
      - { series: 'quartet_requests_total{service="phq9", route="/v1/c", status="422"}', values: 0+5x60 }
      - { series: 'quartet_requests_total{service="phq9", route="/v1/d", status="200"}', values: 0+50x60 }
      - { series: 'quartet_requests_total{service="phq9", route="/v1/d", status="422"}', values: 0+5x60 }
      - { series: 'quartet_refusals_total{route="/v1/a", code="overloaded"}', values: 0+1x60 }
      - { series: 'quartet_refusals_total{route="/v1/b", code="overloaded"}', values: 7x60 }
      - { series: 'quartet_refusals_total{route="/v1/a", code="disk_full"}', values: _x55 1x5 }
      - { series: 'quartet_refusals_total{route="/v1/a", code="keys_unavailable"}', values: 3x60 }
    promql_expr_test:
      - expr: count without (alertstate, severity, job) (ALERTS{alertstate="firing"})
        eval_time: 60m
        exp_samples:
          - { value: 1, labels: '{alertname="QuartetUnreachable", instance="b"}' }
          - { value: 1, labels: '{alertname="QuartetReplicaDown", deployable="summarizer", replica="e"}' }
          - { value: 1, labels: '{alertname="QuartetFailing", route="/v1/a"}' }
          - { value: 1, labels: '{alertname="QuartetStorageFault", code="disk_full"}' }
          - { value: 1, labels: '{alertname="QuartetNoModel", deployable="battery", replica="c"}' }
          - { value: 1, labels: '{alertname="QuartetVersionsDiffer", model="m"}' }
          - { value: 1, labels: '{alertname="QuartetOverloaded", route="/v1/a"}' }
          - { value: 1, labels: '{alertname="QuartetRefusingInput", route="/v1/c"}' }

  # After twelve hours, a new version on /a finds nothing urgent and answers in a new way.
  # The traffic on /b triples with the same shares.
  - interval: 10m
    input_series:
      - { series: 'quartet_outcomes_total{route="/a", model_version="1", field="f", value="none"}', values: 0+95x72 }
      - { series: 'quartet_outcomes_total{route="/a", model_version="1", field="f", value="urgent"}', values: 0+5x72 }
      - { series: 'quartet_outcomes_total{route="/a", model_version="2", field="f", value="none"}', values: _x72 0+90x48 }
      - { series: 'quartet_outcomes_total{route="/a", model_version="2", field="f", value="review"}', values: _x80 0+10x40 }
      - { series: 'quartet_outcomes_total{route="/b", field="f", value="none"}', values: 0+95x72 7125+285x47 }
      - { series: 'quartet_outcomes_total{route="/b", field="f", value="urgent"}', values: 0+5x72 375+15x47 }
    promql_expr_test:
      - expr: count by (alertname, route, value) (ALERTS)
        eval_time: 12h
        exp_samples: []
      - expr: count by (alertname, route, value) (ALERTS{alertstate="firing"})
        eval_time: 19h
        exp_samples:
          - { value: 1, labels: '{alertname="QuartetDrift", route="/a", value="urgent"}' }
          - { value: 1, labels: '{alertname="QuartetDrift", route="/a", value="review"}' }
