package main

import (
	"context"
	"log"

	sdk "github.com/zeroroot-ai/sdk"
	"github.com/zeroroot-ai/sdk/agent"
)

func echo(_ context.Context, _ agent.Harness, task agent.Task) (agent.Result, error) {
	return agent.Result{Status: agent.StatusSuccess, Output: task.Goal}, nil
}

func main() {
	program, err := sdk.NewAgent(
		sdk.WithName("echo"),
		sdk.WithVersion("0.1.0"),
		sdk.WithDescription("Repeats the goal of each task."),
		sdk.WithExecuteFunc(echo),
	)
	if err == nil {
		err = sdk.ServeAgent(program)
	}
	if err != nil {
		log.Fatal(err)
	}
}
