"""The files that `init` writes. `@NAME@` stands for the agent's name."""

from agentfolder.folder.report import Format

_PROMPT = """\
You are @NAME@, a helpful assistant. Answer briefly and plainly, and say so when you
do not know.
"""

_ADAM = {
    "instructions.md": f"""\
---
name: "@NAME@"
description: Answers questions briefly.
tools: [ask_user]
---
{_PROMPT}
When a request is unclear, use ask_user before you guess.
""",
}

_A3S = {
    "instructions.md": _PROMPT,
    "agent.acl": """\
# The model comes from the Agent's spec.model, or from MODEL and MODEL_BASE_URL.
max_tool_rounds = 20
""",
    "schedules/weekly-plan.md": """\
---
cron: "0 9 * * MON"
enabled: false
---
Suggest three things to work on this week.
""",
}

_CLAUDE = {
    "AGENTS.md": f"{_PROMPT}\nSearch your knowledge before you answer, and name the file.\n",
    "knowledge/about.md": "# About\n\n@NAME@ answers from the files in this directory.\n",
}

_OLLIE = {
    "agents/@NAME@.json": """\
{
  "prompt": "You are @NAME@, a helpful assistant.\\nAnswer briefly and plainly.",
  "tools": false,
  "maxSteps": 20
}
""",
}

_GIBSON = {
    "AGENTS.md": """\
# @NAME@

This directory is a Gibson agent: a Go program that enrols with a Gibson platform and takes
its tasks from there. Build and push the image, then name it in the Agent's runtime.image.
""",
    "go.mod": """\
module example.com/@NAME@

go 1.27

require github.com/zeroroot-ai/sdk v1.2.0
""",
    "main.go": """\
package main

import (
\t"context"
\t"log"

\tsdk "github.com/zeroroot-ai/sdk"
\t"github.com/zeroroot-ai/sdk/agent"
)

func echo(_ context.Context, _ agent.Harness, task agent.Task) (agent.Result, error) {
\treturn agent.Result{Status: agent.StatusSuccess, Output: task.Goal}, nil
}

func main() {
\tprogram, err := sdk.NewAgent(
\t\tsdk.WithName("@NAME@"),
\t\tsdk.WithVersion("0.1.0"),
\t\tsdk.WithDescription("Repeats the goal of each task."),
\t\tsdk.WithExecuteFunc(echo),
\t)
\tif err == nil {
\t\terr = sdk.ServeAgent(program)
\t}
\tif err != nil {
\t\tlog.Fatal(err)
\t}
}
""",
    "Dockerfile": """\
ARG BASE_IMAGE=scratch

FROM golang:1.27 AS build
WORKDIR /src
COPY . .
RUN go mod tidy && CGO_ENABLED=0 go build -o /agent .

FROM ${BASE_IMAGE}
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /agent /agent
USER 65532:65532
ENTRYPOINT ["/agent"]
""",
}

_STARTERS = {
    Format.ADAM: _ADAM,
    Format.A3S: _A3S,
    Format.CLAUDE: _CLAUDE,
    Format.OLLIE: _OLLIE,
    Format.GIBSON: _GIBSON,
}


def starter(format: Format, name: str) -> dict[str, str]:
    return {
        path.replace("@NAME@", name): text.replace("@NAME@", name)
        for path, text in _STARTERS[format].items()
    }
