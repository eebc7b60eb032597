# Three processes that run one job as a cluster. It has not been tested. Change the image, the brokers and the job.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: weir-example
spec:
  replicas: 3
  # Two versions of a job must not run side by side. docs/cluster.md says how to deploy a new one.
  strategy:
    type: Recreate
  selector:
    matchLabels:
      app: weir-example
  template:
    metadata:
      labels:
        app: weir-example
    spec:
      # SIGTERM takes a last checkpoint. Being killed after this loses nothing either.
      terminationGracePeriodSeconds: 60
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app: weir-example
      containers:
        - name: weir
          image: weir
          args:
            - run
            - window
            - --name=example
            - --cluster=kafka://kafka:9092
            - --shards=6
            - --workers=1
            - --checkpoint-every=200ms
            - --input=events=kafka://kafka:9092/events
            - --output=results=kafka://kafka:9092/per-minute
            - --param=time=time
            - --param=key=show
            - --param=window=tumbling:1m
            - --param=delay=10s
            # For each shard, and one process may come to run all six.
            - --memory-limit=512MiB
            # The page has no password, and shows the job's rows. Keep the port inside the cluster.
            - --listen=0.0.0.0:9464
          ports:
            - name: metrics
              containerPort: 9464
          # No liveness probe: /healthz fails while a server is down, and a restart would not mend that.
          readinessProbe:
            httpGet:
              path: /healthz
              port: metrics
          resources:
            requests:
              cpu: "2"
              memory: 2Gi
            limits:
              memory: 4Gi
          securityContext:
            runAsNonRoot: true
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
          volumeMounts:
            - name: checkpoint-copies
              mountPath: /tmp
      volumes:
        - name: checkpoint-copies
          emptyDir: {}
