// Usage: node client.mjs MODULES COMMAND ARGS…  Calls our server through the official TypeScript client.
import { createRequire } from "node:module";

const [modules, command, ...args] = process.argv.slice(2);
const require = createRequire(`${modules}/`);
const { Client } = require("@modelcontextprotocol/sdk/client/index.js");
const { StdioClientTransport } = require("@modelcontextprotocol/sdk/client/stdio.js");

const client = new Client({ name: "interop", version: "0" });
await client.connect(new StdioClientTransport({ command, args, env: process.env }));
const { tools } = await client.listTools();
const added = await client.callTool({ name: "nx_task_add", arguments: { title: "한글", context: "C" } });
const refused = await client.callTool({ name: "nx_task_close", arguments: { dryrun: true } });
await client.close();
console.log(JSON.stringify({ tools: tools.map((tool) => tool.name), added, refused }));
