# Example alert rules. They expect a scrape job named "sendq".
groups:
  - name: sendq
    rules:
      - alert: SendqDown
        expr: up{job="sendq"} == 0
        for: 2m
        annotations:
          summary: sendqd on {{ $labels.instance }} does not answer
      - alert: SendqDeadLetters
        expr: sendq_jobs{state="dead"} > 0
        for: 5m
        annotations:
          summary: "{{ $value }} dead letters for {{ $labels.destination }}; see sendq dead"
      - alert: SendqNewDoubt
        expr: increase(sendq_dead_letters_total{reason="outcome_unknown"}[15m]) > 0
        annotations:
          summary: A request to {{ $labels.destination }} may or may not have been carried out
      - alert: SendqDestinationHeld
        expr: sendq_destination_held > 0
        annotations:
          summary: "{{ $labels.destination }} is held; see sendq status"
      - alert: SendqCircuitOpen
        expr: sendq_circuit_open > 0
        for: 10m
        annotations:
          summary: "{{ $labels.destination }} has been failing for 10 minutes"
      - alert: SendqFallingBehind
        expr: sendq_overdue_seconds > 900
        for: 5m
        annotations:
          summary: A job for {{ $labels.destination }} has been due for over 15 minutes
      - alert: SendqPaused
        expr: sendq_paused > 0
        for: 30m
        annotations:
          summary: The queue on {{ $labels.instance }} is still paused
      - alert: SendqDiskFilling
        expr: predict_linear(sendq_disk_free_bytes[1h], 4 * 3600) < 64 * 1024 * 1024
        for: 15m
        annotations:
          summary: The queue's disk on {{ $labels.instance }} will be full within 4 hours
