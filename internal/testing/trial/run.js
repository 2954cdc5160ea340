const { status, error } = require("node:child_process").spawnSync("go", ["run", "."], { cwd: __dirname, stdio: "inherit" });
if (error) throw error;
process.exitCode = status ?? 1;
