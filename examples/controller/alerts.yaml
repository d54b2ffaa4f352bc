# Prometheus rules for kubestow-controller. With the Prometheus Operator, this is
# the spec of a PrometheusRule.
groups:
- name: kubestow
  rules:
  - alert: KubestowNotReporting
    expr: absent(kubestow_stale_pods)
    for: 5m
    labels: {severity: critical}
    annotations:
      summary: No kubestow replica is ready and leading, so new pods may be missing their placement.
  - alert: KubestowNotReached
    expr: sum(increase(apiserver_admission_webhook_fail_open_count{name="pods.kubestow.dev"}[10m])) > 0
    labels: {severity: warning}
    annotations:
      summary: The API server has created pods without an answer from kubestow.
  - alert: KubestowConflicts
    expr: sum(increase(kubestow_admissions_total{result=~"conflict|error"}[10m])) > 0
    labels: {severity: warning}
    annotations:
      summary: Pods were created without some of their policies. See the Conflict Events.
  - alert: KubestowPolicyFailing
    expr: kubestow_policy_condition_false{condition=~"Accepted|Schedulable"} == 1
    for: 10m
    labels: {severity: warning}
    annotations:
      summary: Policy {{ $labels.policy }} has {{ $labels.condition }}=False.
  - alert: KubestowStalePods
    expr: kubestow_stale_pods > 0
    for: 24h
    labels: {severity: info}
    annotations:
      summary: Pods have run for a day with other placement than they would get now.
  - alert: KubestowCertificateNotRotating
    expr: kubestow_certificate_expiry_timestamp_seconds - time() < 14 * 86400
    for: 15m
    labels: {severity: warning}
    annotations:
      summary: A replica's certificate is missing or expires within two weeks.
