// The tools and the prompt of the Node examples. Each tool that really runs adds a line to $SHOP_LOG.
import { appendFileSync, readFileSync } from "node:fs";
import { z } from "zod";

const orders = { "A-1001": { status: "shipped", total: 42.5 }, "A-1002": { status: "delivered", total: 18 } };

export const stream = process.env.STREAM === "true";

export function prompt() {
  const text = readFileSync(new URL(`prompts/${process.env.PROMPT ?? "plain"}.md`, import.meta.url), "utf8");
  return `${text}It is now ${new Date().toISOString()}.`;
}

function tool(name, description, argument, run) {
  const execute = async (input) => {
    if (process.env.SHOP_LOG) appendFileSync(process.env.SHOP_LOG, `${name}\n`);
    return run(input[argument]);
  };
  return [name, { description, inputSchema: z.object({ [argument]: z.string() }), execute }];
}

export const tools = Object.fromEntries([
  tool("find_order", "Gives an order's status and total.", "order_id", (id) => orders[id] ?? { error: "no such order" }),
  tool("read_policy", "Gives the shop's policy on a topic.", "topic", (topic) => `On ${topic}: any order can be refunded within 30 days.`),
  tool("refund_order", "Refunds an order in full.", "order_id", (id) => ({ refunded: id })),
]);
