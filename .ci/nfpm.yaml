# The Debian package. .ci/release runs nfpm in a folder that holds usr.
name: agentgate
arch: ${ARCH}
version: ${DEB_VERSION}
version_schema: none
section: devel
priority: optional
maintainer: ${MAINTAINER}
description: |-
  console for supervising coding agents
  Each task runs in a locked sandbox. What it wants to change, run or reach
  comes to you for a decision, which goes into a journal that can be verified.
recommends: [bubblewrap, ca-certificates, git]
suggests: [docker.io | docker-ce | podman]
contents:
  - {src: usr, dst: /usr, type: tree}
