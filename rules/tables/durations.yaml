# Fields that a CRD takes as any string, and that its controller reads with Go's `time.ParseDuration`. That knows no days.
#
#   from, at   as in references.yaml
#   severity   error where the controller cannot decode the object
#   seconds    a whole number without a unit is read too

# metav1.Duration in pkg/apis/certmanager/v1 of cert-manager, at 2d0d7f7
- {from: Certificate.cert-manager.io, at: [spec.duration, spec.renewBefore], severity: error}
# metav1.Duration in apis/externalsecrets of External Secrets, at cc5bfbc
- {from: [ExternalSecret.external-secrets.io, PushSecret.external-secrets.io], at: spec.refreshInterval, severity: error}
- from: [ClusterExternalSecret.external-secrets.io, ClusterPushSecret.external-secrets.io]
  at: [spec.refreshTime, spec.externalSecretSpec.refreshInterval, spec.pushSecretSpec.refreshInterval]
  severity: error
# metav1.Duration in pkg/apis/velero/v1 of Velero, at d30d389
- {from: Backup.velero.io, at: [spec.ttl, spec.csiSnapshotTimeout, spec.itemOperationTimeout], severity: error}
- from: Schedule.velero.io
  at: [spec.template.ttl, spec.template.csiSnapshotTimeout, spec.template.itemOperationTimeout]
  severity: error
- {from: BackupStorageLocation.velero.io, at: [spec.backupSyncPeriod, spec.validationFrequency], severity: error}
# `NextRetryAt` in pkg/apis/application/v1alpha1/types.go of Argo CD, at 37ee009. It is read once a sync has failed.
- from: Application.argoproj.io
  at: [spec.syncPolicy.retry.backoff.duration, spec.syncPolicy.retry.backoff.maxDuration]
  severity: warning
  seconds: true
# metav1.Duration in the APIs of Flux. The schemas of its current versions refuse such a value themselves.
- from: ["*.source.toolkit.fluxcd.io", "*.image.toolkit.fluxcd.io", "*.notification.toolkit.fluxcd.io"]
  at: [spec.interval, spec.timeout]
  severity: error
- {from: Kustomization.kustomize.toolkit.fluxcd.io, at: [spec.interval, spec.retryInterval, spec.timeout], severity: error}
- from: HelmRelease.helm.toolkit.fluxcd.io
  at: [spec.interval, spec.timeout, spec.chart.spec.interval, spec.install.timeout, spec.upgrade.timeout, spec.rollback.timeout]
  severity: error
