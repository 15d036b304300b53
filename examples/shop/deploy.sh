#!/bin/sh
set -eu
kubectl -n shop set image deployment/web web="registry.example.com/web:$1"
kubectl -n shop rollout status deployment/web --timeout=180s
