apiVersion: v2
name: orderguard
description: Serves translation and classification Transformers, and proves that they still read word order.
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.27.0-0"
