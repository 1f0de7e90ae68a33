// What the stand-in says when there is no model. Its SQL is canned, and every number comes from the database.

const WORD_DELAY_MS = 25;
const HELP =
  "I am a scripted stand-in, and know only a few requests. " +
  "Try: Chart our sales by month. What should we reorder? Order it. What can you read?";
/** How a result arrives if the user has said something else since the call. */
const LATE_RESULT = /^<system-notice>The pending call to (\w+) .*? Its result: (.*)<\/system-notice>$/s;
const SUGGESTION = /I suggest ordering (\d+) of (\S+)\./;

/** With the kind of mistake that a model makes: the column is `ordered_on`. */
const SALES = `select to_char(o.ordered_at, 'YYYY-MM') as month, sum(l.total) as sales
from sales.orders o join sales.order_lines l on l.order_id = o.id
group by 1 order by 1`;

const LOW_STOCK = `with sold as (
  select sku, sum(quantity) as units
  from sales.order_lines l join sales.orders o on o.id = l.order_id
  where ordered_on > current_date - 30 group by sku
)
select sku, name, on_hand, units
from stock.levels join sold using (sku) join sales.products using (sku)
where on_hand < units order by on_hand`;

const CHART = `<canvas id="chart"></canvas>
<script type="module">
  const { rows } = await arreio.query("sales");
  const sales = { label: "Sales (USD)", data: rows.map(([, total]) => Number(total)) };
  new Chart("chart", { type: "bar", data: { labels: rows.map(([month]) => month), datasets: [sales] } });
</script>`;

export function script({ messages }) {
  const turns = messages.flatMap((message) => {
    const [, name, text] = LATE_RESULT.exec(message.text) ?? [];
    if (name) return { role: "tool", name, text };
    return message.text.startsWith("<system-notice>") ? [] : message;
  });
  const last = turns.at(-1);
  if (last.role !== "tool") return begin(last.text, turns);

  const query = turns.findLast(({ calls }) => calls?.length)?.calls[0].input.query;
  const [, wrong, meant] = /column (\S+) does not exist.*meant to reference the column "(\S+)"/s.exec(last.text) ?? [];
  if (meant) return call("warehouse", { query: query.replaceAll(wrong, meant) });
  // Anything but a success starts with a word, such as "Denied:" or "Error:".
  if (!last.text.startsWith("{")) return say(last.text);

  const result = JSON.parse(last.text);
  if (last.name === "order_stock") return say(`Purchase order ${result.number} was issued.`);
  if (last.name === "publish_artifact") return say(`Here is the chart: ${result.url}`);
  if (query === LOW_STOCK) return say(result.rows.map(suggest).join(" ") || "All stock will last 30 days.");
  if (result.columns[0] !== "month") return say(`I can read ${result.rows.map(([table]) => table).join(", ")}.`);
  const queries = { sales: { tool: "warehouse", input: { query } } };
  return call("publish_artifact", { title: "Sales by month", html: CHART, queries });
}

function begin(text, turns) {
  if (/chart|sales/i.test(text)) return call("warehouse", { query: SALES });
  if (/reorder|stock/i.test(text)) return call("warehouse", { query: LOW_STOCK });
  if (/salar/i.test(text)) return call("warehouse", { query: "select * from staff.salaries" });
  if (/delete/i.test(text)) return call("warehouse", { query: "delete from sales.orders" });
  if (/read|tables/i.test(text)) return call("warehouse", { describe: "*" });
  const [, quantity, sku] = turns.map((turn) => SUGGESTION.exec(turn.text)).findLast(Boolean) ?? [];
  return sku && /order|yes/i.test(text) ? call("order_stock", { sku, quantity: Number(quantity) }) : say(HELP);
}

function suggest([sku, name, onHand, sold]) {
  return `${name}: ${onHand} left, and ${sold} sold in 30 days. I suggest ordering ${2 * sold - onHand} of ${sku}.`;
}

function call(name, input) {
  return { calls: [{ name, input }] };
}

function say(text) {
  return { text: text.split(/(?<= )/), chunkDelayMs: WORD_DELAY_MS };
}
