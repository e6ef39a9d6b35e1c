# Any image with Python 3.11 or later, its venv module and CA certificates.
ARG BASE_IMAGE=python:3.11-slim-bookworm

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

FROM venv
COPY --from=requirements /requirements /opt/agentfolder/
# Linux hides the environment of a program that its user may run but not read. With the init's mode,
# an agent's shell commands do not find the pod's secrets in /proc/1/environ.
RUN cd /opt/agentfolder \
    && pip install -q --no-cache-dir --no-compile -c constraints.txt -r requirements.txt \
      dumb-init==1.2.5.post1 \
    && pip uninstall -q -y pip setuptools \
    && python -m compileall -q -f -j 0 --invalidation-mode unchecked-hash lib \
    && chmod 711 bin/dumb-init
COPY --from=package /package/opt/agentfolder /opt/agentfolder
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
