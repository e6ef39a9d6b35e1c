# The tools image with two MCP servers in it, for a node that reaches no registry.
# This is the recipe of docs/tools.md.
ARG TOOLS_IMAGE
FROM ${TOOLS_IMAGE}
ARG NPM_PACKAGES
ARG PYPI_PACKAGES
USER root
# npx looks in the directories above the agent's folder before it asks a registry.
RUN npm install --prefix /tmp/npm --cache /tmp/cache ${NPM_PACKAGES} \
    && mv /tmp/npm/node_modules / && rm -rf /tmp/*
RUN python -m venv /tmp/pip \
    && /tmp/pip/bin/pip wheel --no-cache-dir --wheel-dir /opt/wheels ${PYPI_PACKAGES} \
    && rm -rf /tmp/* \
    && mkdir /etc/uv && printf 'no-index = true\nfind-links = ["/opt/wheels"]\n' >/etc/uv/uv.toml
USER 10001:10001
