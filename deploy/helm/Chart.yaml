apiVersion: v2
name: orderguard
description: Serves Transformers that translate, classify, embed and tag, and proves that they read word order.
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.27.0-0"
