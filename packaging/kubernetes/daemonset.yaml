# One agent on every Linux node. Set `image` to where you pushed the build of the Containerfile.
apiVersion: v1
kind: Namespace
metadata:
  name: pmu-agent
  labels:
    pod-security.kubernetes.io/enforce: privileged
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: pmu-agent
  namespace: pmu-agent
data:
  pmu-agent.conf: |
    listen = :19766
    user = pmu-agent
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: pmu-agent
  namespace: pmu-agent
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: pmu-agent
  updateStrategy:
    rollingUpdate:
      maxUnavailable: 10%
  template:
    metadata:
      labels:
        app.kubernetes.io/name: pmu-agent
    spec:
      hostPID: true # so that every process has its pid
      automountServiceAccountToken: false
      nodeSelector:
        kubernetes.io/os: linux
      tolerations:
        - operator: Exists
      containers:
        - name: pmu-agent
          image: localhost/pmu-agent:latest
          imagePullPolicy: IfNotPresent
          command: [pmu-agent, --config=/etc/pmu-agent/pmu-agent.conf]
          ports:
            - name: metrics
              containerPort: 19766
          readinessProbe:
            httpGet: {path: /healthz, port: metrics}
            timeoutSeconds: 6
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            initialDelaySeconds: 30
            periodSeconds: 20
            timeoutSeconds: 6
          # No CPU limit: a throttled agent drains late. The BPF maps count as its memory.
          resources:
            requests: {cpu: 20m, memory: 96Mi}
            limits: {memory: 512Mi}
          securityContext:
            runAsUser: 0
            readOnlyRootFilesystem: true
            seccompProfile: {type: RuntimeDefault}
            seLinuxOptions: {type: spc_t}
            capabilities:
              drop: [ALL]
              add: [BPF, PERFMON, SYS_ADMIN, DAC_READ_SEARCH, SETUID, SETGID, KILL, CHOWN]
          volumeMounts:
            - {name: config, mountPath: /etc/pmu-agent, readOnly: true}
            - {name: cgroups, mountPath: /host/cgroup, readOnly: true}
            - {name: socket, mountPath: /run/pmu-agent}
      volumes:
        - name: config
          configMap: {name: pmu-agent}
        - name: cgroups # the container's own mount shows only its part of the tree
          hostPath: {path: /sys/fs/cgroup, type: Directory}
        - name: socket
          emptyDir: {medium: Memory}
