// The Vercel AI SDK on Responses, as a command: the conversation on standard input, the answer on standard output.
import { json } from "node:stream/consumers";
import { openai } from "@ai-sdk/openai";
import { generateText, stepCountIs, streamText } from "ai";
import { prompt, stream, tools } from "../../shop.mjs";

const { messages } = await json(process.stdin);
const request = { model: openai("gpt-5.4-mini"), system: prompt(), messages, tools, stopWhen: stepCountIs(10) };
const result = stream ? streamText(request) : await generateText(request);
console.log(await result.text);
