version: 1
identities:
  - subject: system:serviceaccount:shop:deployer
    runs: [deploy.sh]
