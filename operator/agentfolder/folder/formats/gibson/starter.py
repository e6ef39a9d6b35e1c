"""The files that `agentfolder init --format gibson` writes."""

FILES = {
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
