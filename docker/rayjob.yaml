# A search on an autoscaling Ray cluster, for KubeRay 1.6 or later. docs/cluster.md shows how to use it.
apiVersion: ray.io/v1
kind: RayJob
metadata:
  name: kcsearch
spec:
  entrypoint: kcsearch search --name kube -n 8:200 -d 2:3 -k 2:4 --trials 1000000
  backoffLimit: 3 # the same command resumes, so a retry loses nothing
  shutdownAfterJobFinishes: true
  rayClusterSpec:
    rayVersion: "2.61.0"
    authOptions:
      mode: token # KubeRay makes the secret
    enableInTreeAutoscaling: true
    autoscalerOptions:
      securityContext: &container
        allowPrivilegeEscalation: false
        capabilities: {drop: [ALL]}
    headGroupSpec:
      rayStartParams:
        num-cpus: "0"
        object-store-memory: "268435456"
      template:
        spec:
          securityContext: &pod
            runAsNonRoot: true
            seccompProfile: {type: RuntimeDefault}
          containers:
            - name: head
              image: &image kcsearch:0.3.0 # push it to your registry, and name it here
              securityContext: *container
              env:
                - name: KCSEARCH_DB
                  valueFrom:
                    secretKeyRef: {name: kcsearch-db, key: url}
              resources:
                requests: {cpu: "2", memory: 4Gi}
                limits: {cpu: "2", memory: 4Gi}
    workerGroupSpecs:
      - groupName: workers
        replicas: 1
        minReplicas: 0
        maxReplicas: 25
        rayStartParams:
          object-store-memory: "268435456"
        template:
          spec:
            securityContext: *pod
            containers:
              - name: worker
                image: *image
                securityContext: *container
                resources:
                  requests: {cpu: "4", memory: 4Gi}
                  limits: {cpu: "4", memory: 4Gi}
  submitterPodTemplate:
    spec:
      restartPolicy: Never
      securityContext: *pod
      containers:
        - name: submitter # KubeRay fills in its command
          image: *image
          securityContext: *container
          resources:
            requests: {cpu: 500m, memory: 512Mi}
            limits: {cpu: "1", memory: 1Gi}
