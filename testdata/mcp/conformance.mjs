// usage: node conformance.mjs PREFIX COMMAND...
//
// Runs the MCP conformance suite against a stdio server, and prints its summary.
// The suite speaks only HTTP and knows its tools by fixed names, so this stands
// between the two, and puts PREFIX before the name of each tool.
import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { createServer } from "node:http";
import { createInterface } from "node:readline";
import { json } from "node:stream/consumers";

const [prefix, program, ...args] = process.argv.slice(2);
let session;

// The scenarios come one after another, so each new session ends the last.
function begin() {
  session?.server.kill();
  const server = spawn(program, args, { stdio: ["pipe", "pipe", "ignore"] });
  const open = new Map();
  createInterface(server.stdout).on("line", (line) => {
    const message = JSON.parse(line);
    for (const tool of message.result?.tools ?? []) tool.name = tool.name.replace(prefix, "");
    const stream = message.method ? [...open.values()].at(-1) : open.get(message.id);
    stream?.write(`data: ${JSON.stringify(message)}\n\n`);
    if (!message.method && open.delete(message.id)) stream.end();
  });
  session = { id: randomUUID(), server, open };
}

const bridge = createServer(async (request, response) => {
  if (!request.headers.host.startsWith("127.0.0.1:")) return response.writeHead(403).end();
  if (request.method !== "POST") return response.writeHead(405).end();
  const message = await json(request);
  if (message.method === "initialize") begin();
  if (message.method === "tools/call") message.params.name = prefix + message.params.name;
  if (message.method && "id" in message) {
    response.writeHead(200, { "content-type": "text/event-stream", "mcp-session-id": session.id });
    session.open.set(message.id, response);
  } else {
    response.writeHead(202).end();
  }
  session.server.stdin.write(JSON.stringify(message) + "\n");
});

bridge.listen(0, "127.0.0.1", () => {
  const url = `http://127.0.0.1:${bridge.address().port}/mcp`;
  spawn("conformance", ["server", "--suite", "all", "--url", url], { cwd: "/tmp", stdio: "inherit" }).on("exit", () => process.exit(0));
});
