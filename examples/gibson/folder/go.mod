module example.com/echo

go 1.27

require github.com/zeroroot-ai/sdk v1.2.0
