const found = await tools.fs_search_files({ path: π.root, pattern: "**/*.go", excludePatterns: ["**/node_modules", ".git"] });
const paths = found.content.split("\n");

const functions: { where: string; lines: number }[] = [];
await Promise.all(
  paths.map(async (path) => {
    const lines = (await tools.fs_read_text_file({ path })).content.split("\n");
    // gofmt starts a function, and ends it, in the first column.
    lines.forEach((line, start) => {
      const name = /^func (?:\(.*?\) )?(\w+).*[{(,]$/.exec(line)?.[1];
      if (name) functions.push({ where: `${path.slice(π.root.length + 1)}:${start + 1} ${name}`, lines: lines.indexOf("}", start) - start + 1 });
    });
  }),
);

functions.sort((a, b) => b.lines - a.lines || (a.where < b.where ? -1 : 1));
return [`${paths.length} files`, ...functions.slice(0, 10).map((f) => `${f.lines} ${f.where}`)].join("\n");
