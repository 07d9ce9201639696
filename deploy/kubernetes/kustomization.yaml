apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [deployment.yaml, service.yaml, scaling.yaml]
labels:
  - pairs: {app.kubernetes.io/name: saucepan}
    includeSelectors: true
# Point this at the image that you built and pushed.
images:
  - {name: saucepan, newName: saucepan, newTag: 0.3.0}
configMapGenerator:
  - name: saucepan
    literals: [SAUCEPAN_WORKERS=1, SAUCEPAN_WAIT_REPLICAS=0]
