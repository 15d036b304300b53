# The values with which charts commonly switch their CRDs on or off.
- installCRDs
- includeCRDs
- crds.enabled
- crds.install
- crds.create
- crd.create
