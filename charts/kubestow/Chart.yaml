apiVersion: v2
name: kubestow
description: Applies placement policies to pods as they are created
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.33.0-0"
keywords: [scheduling, affinity, topology-spread, admission-webhook]
