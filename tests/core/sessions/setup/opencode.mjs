// Stands in for OpenCode. It gives each line of its input to the plugin as an event, and prints the plugin's replies.
import { createInterface } from "node:readline"

const { NexusTui } = await import(process.argv[2])
const client = { _client: { post: async ({ url, body }) => console.log(JSON.stringify([url, body])) } }
const plugin = await NexusTui({ client, directory: process.cwd() })
for await (const line of createInterface({ input: process.stdin })) await plugin.event({ event: JSON.parse(line) })
process.exit()
