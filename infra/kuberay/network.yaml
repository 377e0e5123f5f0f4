# Ray's pods accept connections only from each other. Their metrics ports ask for no token.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: oceancarbon
spec:
  podSelector:
    matchLabels: {ray.io/cluster: oceancarbon}
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector:
            matchLabels: {ray.io/cluster: oceancarbon}
