# kubectl apply --kustomize infra/kuberay, after the steps in docs/operations.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: oceancarbon
resources: [cluster.yaml, network.yaml]
images:
  # Name your own registry. Without one, Kubernetes would pull a stranger's image of this name.
  - {name: oceancarbon, newName: registry.invalid/oceancarbon, newTag: 0.1.0}
