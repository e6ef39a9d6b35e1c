# Any image with Python 3.11 or later, its venv module and CA certificates.
ARG BASE_IMAGE=python:3.11-slim-bookworm

FROM ${BASE_IMAGE} AS venv
ENV PATH=/opt/agentfolder/bin:$PATH PIP_DISABLE_PIP_VERSION_CHECK=1 PIP_NO_CACHE_DIR=1
RUN python3 -m venv /opt/agentfolder && pip install "setuptools>=77"
WORKDIR /src

# The root file system is read-only at run time, so all bytecode is compiled here. "unchecked-hash"
# keeps it valid whatever a builder does to file times.
FROM venv AS dependencies
COPY pyproject.toml constraints.txt ./
RUN python -c 'import tomllib; project = tomllib.load(open("pyproject.toml", "rb"))["project"]; \
      print(*project["dependencies"], *project["optional-dependencies"]["server"], sep="\n")' \
      >requirements.txt \
    && pip install -q --no-compile -c constraints.txt -r requirements.txt dumb-init==1.2.5.post1 \
    && pip uninstall -q -y pip setuptools \
    && python -m compileall -q -f -j 0 --invalidation-mode unchecked-hash /opt/agentfolder/lib \
    # Linux hides the environment of a program that its user cannot read. So an agent's shell
    # commands do not find the pod's secrets in /proc/1/environ.
    && chmod 711 /opt/agentfolder/bin/dumb-init

FROM venv AS package
COPY pyproject.toml README.md LICENSE ./
COPY operator operator
RUN pip install -q --no-compile --no-deps --no-build-isolation --no-warn-script-location \
      --root /package . \
    && python -m compileall -q --invalidation-mode unchecked-hash -s /package -p / /package

FROM ${BASE_IMAGE}
LABEL org.opencontainers.image.title=agentfolder \
      org.opencontainers.image.description="The agentfolder operator, agent server and command line" \
      org.opencontainers.image.licenses=Apache-2.0
# The official Python images come without the standard library's bytecode.
RUN python3 -m compileall -q -x '/(tests?|site-packages)/' \
      "$(python3 -c 'import sysconfig; print(sysconfig.get_path("stdlib"))')"
COPY --from=dependencies /opt/agentfolder /opt/agentfolder
COPY --from=package /package/opt/agentfolder /opt/agentfolder
ENV PATH=/opt/agentfolder/bin:$PATH HOME=/tmp PYTHONUNBUFFERED=1
USER 10001:10001
EXPOSE 8080
# The init reaps what shell commands and MCP servers leave behind. It signals only the server,
# which needs its children while it drains.
ENTRYPOINT ["dumb-init", "--single-child", "--", "agentfolder"]
CMD ["--help"]
