apiVersion: apps/v1
kind: Deployment
metadata:
  name: saucepan
spec:
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  template:
    spec:
      automountServiceAccountToken: false
      # The Service would otherwise set SAUCEPAN_PORT to a URL.
      enableServiceLinks: false
      terminationGracePeriodSeconds: 85
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: saucepan}
      containers:
        - name: saucepan
          image: saucepan
          ports:
            - {name: http, containerPort: 8000}
          envFrom:
            - configMapRef: {name: saucepan}
            - secretRef: {name: saucepan}
          env:
            # Named so that a pod cannot fall back to a SQLite file of its own.
            - name: SAUCEPAN_STORE
              valueFrom:
                secretKeyRef: {name: saucepan, key: SAUCEPAN_STORE}
          resources:
            requests: {cpu: 500m, memory: 1Gi}
            limits: {memory: 1Gi}
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 2
            failureThreshold: 30
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 10
            timeoutSeconds: 5
          # It outlasts a Redis failover, in which a 503 with Retry-After serves callers better than no endpoint.
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 10
            timeoutSeconds: 4
            failureThreshold: 6
          lifecycle:
            # Time for the pod to leave the Service before it stops listening.
            preStop:
              exec: {command: [sleep, "5"]}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: tmp
          emptyDir: {sizeLimit: 64Mi}
