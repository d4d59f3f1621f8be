apiVersion: v2
name: runyard
description: A live dashboard for training jobs, queues and schedules on Kubernetes
type: application
version: 0.1.0
appVersion: 0.1.0
