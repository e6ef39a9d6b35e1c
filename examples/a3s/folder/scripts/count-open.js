async function run(ctx) {
  const lines = (await ctx.readFile("logbook.md")).split("\n");
  return { open: lines.filter((line) => line.includes("[open]")).length };
}
