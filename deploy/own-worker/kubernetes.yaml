# Own workers under Kubernetes. This example has not been run.
# kubectl create secret generic datajoust-worker --from-literal=token=...
apiVersion: apps/v1
kind: Deployment
metadata:
  name: datajoust-worker
spec:
  replicas: 2
  selector:
    matchLabels: {app: datajoust-worker}
  template:
    metadata:
      labels: {app: datajoust-worker}
    spec:
      automountServiceAccountToken: false
      containers:
        - name: worker
          image: registry.example.org/datajoust  # built from the Dockerfile, with EXTRAS=models
          command: [datajoust, worker, --url, "https://joust.example.org", --queues, scoring]
          env:
            - name: DATAJOUST_WORKER_TOKEN
              valueFrom:
                secretKeyRef: {name: datajoust-worker, key: token}
            - {name: DATAJOUST_HOME, value: /cache}
          resources:
            limits: {cpu: "8", memory: 32Gi, nvidia.com/gpu: 1}
          volumeMounts:
            - {name: cache, mountPath: /cache}
      volumes:
        - name: cache
          emptyDir: {sizeLimit: 25Gi}
