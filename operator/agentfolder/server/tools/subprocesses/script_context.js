// Evaluates to a function that starts a script's `run`, and returns one that reads how it ended.
(() => {
  const tool = async (name, args) => {
    const reply = JSON.parse(callTool(String(name).toWellFormed(), JSON.stringify(args ?? {})));
    if (reply.refused) throw new Error(reply.refused);
    return reply;
  };
  const output = async (name, args) => (await tool(name, args)).output;

  const ctx = Object.freeze({
    tool,
    // Without the exception, awaiting `ctx.tools` would call a tool named "then".
    tools: new Proxy({}, {
      get: (_, name) => (name === "then" ? undefined : (args) => tool(name, args)),
    }),
    read: (path, options) => tool("read", { ...options, file_path: path }),
    readFile: (path, options) => output("read", { ...options, file_path: path }),
    grep: (pattern, options) => output("grep", { ...options, pattern }),
    glob: (pattern, options) => output("glob", { ...options, pattern }),
    ls: (path) => output("ls", { path }),
    bash: (command) => output("bash", { command }),
    verify: (args) => tool("bash", args),
    git: (args) => tool("git", args),
    webSearch: (args) => tool("web_search", args),
  });

  return (inputs) => {
    let outcome = { error: "run() waits for something that never happens" };
    (async () => {
      try {
        if (typeof run !== "function") throw new Error("it must define run(ctx, inputs)");
        const value = await run(ctx, JSON.parse(inputs));
        outcome = { result: JSON.stringify(value, null, 2) ?? "null" };
        if (typeof value?.summary === "string") outcome.summary = value.summary;
      } catch (error) {
        // With no memory left for an Error, the engine throws null.
        outcome = { error: String(error ?? "out of memory") };
      }
    })();
    return () => JSON.stringify(outcome);
  };
})();
