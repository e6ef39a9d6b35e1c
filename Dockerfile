# Any image with Python 3.11 or later, its venv module and CA certificates.
# For the target `tools`, it must be Debian or one of its kind.
ARG BASE_IMAGE=python:3.11-slim-bookworm
# Any image with Node.js and npm in /usr/local. Debian's own is too old for many MCP servers.
ARG NODE_IMAGE=node:24-bookworm-slim

# The root file system is read-only at run time, so all bytecode is compiled in the build. The
# official Python images lack even the standard library's.
FROM ${BASE_IMAGE} AS venv
RUN python3 -m venv /opt/agentfolder \
    && python3 -m compileall -q -x '/(tests?|site-packages)/' \
      "$(python3 -c 'import sysconfig; print(sysconfig.get_path("stdlib"))')"
ENV PATH=/opt/agentfolder/bin:$PATH

# Only what is installed, so that other edits of pyproject.toml keep the large layer below.
FROM venv AS requirements
COPY pyproject.toml constraints.txt /src/
RUN mkdir /requirements && cp /src/constraints.txt /requirements/ && python -c 'import tomllib; \
      project = tomllib.load(open("/src/pyproject.toml", "rb"))["project"]; \
      print(*project["dependencies"], *project["optional-dependencies"]["server"], sep="\n")' \
      >/requirements/requirements.txt

# "unchecked-hash" keeps bytecode valid whatever a builder does to file times.
FROM venv AS package
RUN pip install -q --no-cache-dir "setuptools>=77"
COPY pyproject.toml README.md LICENSE /src/
COPY operator /src/operator
RUN pip install -q --no-cache-dir --no-compile --no-deps --no-build-isolation \
      --no-warn-script-location --root /package /src \
    && python -m compileall -q --invalidation-mode unchecked-hash -s /package -p / /package

# Both targets, but for the package itself. It changes most often, so each adds it last.
FROM venv AS runtime
COPY --from=requirements /requirements /opt/agentfolder/
# Linux hides the environment of a program that its user may run but not read. With the init's mode,
# an agent's shell commands do not find the pod's secrets in /proc/1/environ.
RUN cd /opt/agentfolder \
    && pip install -q --no-cache-dir --no-compile -c constraints.txt -r requirements.txt \
      dumb-init==1.2.5.post1 \
    && pip uninstall -q -y pip setuptools \
    && python -m compileall -q -f -j 0 --invalidation-mode unchecked-hash lib \
    && chmod 711 bin/dumb-init
LABEL org.opencontainers.image.title=agentfolder \
      org.opencontainers.image.description="The agentfolder operator, agent server and command line" \
      org.opencontainers.image.licenses=Apache-2.0
# USER and HOME answer for a uid that has no entry in /etc/passwd.
ENV USER=agentfolder HOME=/tmp PYTHONUNBUFFERED=1
USER 10001:10001
EXPOSE 8080
# The init reaps what shell commands and MCP servers leave behind. It signals only the server,
# which needs its children while it drains.
ENTRYPOINT ["dumb-init", "--single-child", "--", "agentfolder"]
CMD ["--help"]

FROM ${NODE_IMAGE} AS nodejs

FROM venv AS uv
RUN pip install -q --no-cache-dir uv==0.13.15

# The tools image adds what stdio MCP servers and shell commands most often run.
FROM runtime AS tools
USER root
# ssh and Node's os.userInfo() fail for a uid without a name.
RUN apt-get update -qq \
    && apt-get install -y -qq --no-install-recommends curl git jq \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --user-group --no-log-init --home-dir /tmp agentfolder
COPY --from=nodejs /usr/local /opt/node
COPY --from=uv /opt/agentfolder/bin/uv /opt/agentfolder/bin/uvx /usr/local/bin/
ENV PATH=$PATH:/opt/node/bin
# In a file, since an MCP server is started with few variables. npx then asks a registry only for
# packages.
RUN mkdir -p /opt/node/etc && printf 'audit=false\nupdate-notifier=false\n' >/opt/node/etc/npmrc
COPY --from=package /package/opt/agentfolder /opt/agentfolder
USER 10001:10001

# The default target.
FROM runtime
COPY --from=package /package/opt/agentfolder /opt/agentfolder
