// An HTTP service on the Anthropic SDK, with a request and a reply of its own shape. It remembers each chat.
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import Anthropic from "@anthropic-ai/sdk";
import { z } from "zod";
import { prompt, stream, tools } from "../../shop.mjs";

const client = new Anthropic();
const chats = new Map();
const definitions = Object.entries(tools).map(([name, { description, inputSchema }]) => {
  return { name, description, input_schema: z.toJSONSchema(inputSchema) };
});

async function answer(messages) {
  const request = { model: "claude-haiku-4-5", max_tokens: 1024, system: prompt(), tools: definitions, messages };
  const { content } = await (stream ? client.messages.stream(request).finalMessage() : client.messages.create(request));
  messages.push({ role: "assistant", content });
  const results = [];
  for (const use of content.filter((block) => block.type === "tool_use")) {
    const output = await tools[use.name].execute(use.input);
    results.push({ type: "tool_result", tool_use_id: use.id, content: JSON.stringify(output) });
  }
  if (!results.length) return content.map((block) => block.text ?? "").join("");
  messages.push({ role: "user", content: results });
  return answer(messages);
}

createServer(async (request, response) => {
  const { chat, text } = await json(request);
  chats.set(chat, [...(chats.get(chat) ?? []), { role: "user", content: text }]);
  const reply = { text: await answer(chats.get(chat)) };
  response.writeHead(200, { "content-type": "application/json" }).end(JSON.stringify({ reply }));
}).listen(process.env.PORT, "127.0.0.1");
