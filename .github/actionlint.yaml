# Runner labels that GitHub hosts, but that are newer than actionlint's built-in list.
self-hosted-runner:
  labels: [ubuntu-26.04]
