# A head on an ordinary machine, which also runs the Prefect worker, and 0 to 256 cores on spot machines.
apiVersion: ray.io/v1
kind: RayCluster
metadata:
  name: oceancarbon
spec:
  rayVersion: "2.61.0"
  authOptions: {mode: token}  # KubeRay generates the token.
  enableInTreeAutoscaling: true
  autoscalerOptions:
    version: v2
    idleTimeoutSeconds: 300  # Longer than most stages of one piece, so that the next stage finds its machines.

  headGroupSpec:
    serviceType: ClusterIP
    rayStartParams: {num-cpus: "0", include-dashboard: "false"}
    template:
      metadata:
        annotations:
          ray.io/overwrite-container-cmd: "true"
          cluster-autoscaler.kubernetes.io/safe-to-evict: "false"
          karpenter.sh/do-not-disrupt: "true"
      spec:
        restartPolicy: Never  # KubeRay replaces the pod.
        terminationGracePeriodSeconds: 60
        securityContext: &pod-security
          runAsNonRoot: true
          seccompProfile: {type: RuntimeDefault}
        affinity:
          nodeAffinity:
            requiredDuringSchedulingIgnoredDuringExecution:
              nodeSelectorTerms:
                - matchExpressions:
                    - {key: karpenter.sh/capacity-type, operator: NotIn, values: [spot]}
                    - {key: eks.amazonaws.com/capacityType, operator: NotIn, values: [SPOT]}
                    - {key: cloud.google.com/gke-spot, operator: NotIn, values: ["true"]}
                    - {key: kubernetes.azure.com/scalesetpriority, operator: NotIn, values: [spot]}
        containers:
          - name: ray-head
            image: oceancarbon
            command: [bash, -c, 'ulimit -n 65536; exec bash infra/worker.sh bash -c "$KUBERAY_GEN_RAY_START_CMD"']
            env:
              - {name: OCEANCARBON_JOBS, value: /jobs}
              - {name: OCEANCARBON_RAY, value: auto}
            envFrom:
              - secretRef: {name: store}
              - secretRef: {name: prefect}
            volumeMounts:
              - {name: jobs, mountPath: /jobs, readOnly: true}
            securityContext: &container-security
              allowPrivilegeEscalation: false
              capabilities: {drop: [ALL]}
            resources:
              requests: {cpu: "4", memory: 16Gi, ephemeral-storage: 50Gi}
              limits: {memory: 16Gi}
        volumes:
          - name: jobs
            configMap: {name: jobs}

  workerGroupSpecs:
    - groupName: spot
      replicas: 0
      minReplicas: 0
      maxReplicas: 16
      rayStartParams: {num-cpus: "16", object-store-memory: "1000000000"}  # Arrays travel through the bucket.
      template:
        spec:
          restartPolicy: Never
          automountServiceAccountToken: false
          securityContext: *pod-security
          affinity:
            nodeAffinity:
              requiredDuringSchedulingIgnoredDuringExecution:
                nodeSelectorTerms:
                  - matchExpressions: [{key: karpenter.sh/capacity-type, operator: In, values: [spot]}]
                  - matchExpressions: [{key: eks.amazonaws.com/capacityType, operator: In, values: [SPOT]}]
                  - matchExpressions: [{key: cloud.google.com/gke-spot, operator: In, values: ["true"]}]
                  - matchExpressions: [{key: kubernetes.azure.com/scalesetpriority, operator: In, values: [spot]}]
          tolerations:
            - {key: cloud.google.com/gke-spot, operator: Exists, effect: NoSchedule}
            - {key: kubernetes.azure.com/scalesetpriority, operator: Exists, effect: NoSchedule}
          containers:
            - name: ray-worker
              image: oceancarbon
              envFrom:
                - secretRef: {name: store}
              securityContext: *container-security
              resources:  # Fits a machine of 16 cores. The memory is for 0.25°; see docs/scale.md.
                requests: {cpu: "15", memory: 96Gi, ephemeral-storage: 100Gi}
                limits: {memory: 96Gi}
