# A shop's analyst. It names no model, so it uses the operator's.

tools:
  warehouse:
    type: sql
    description: The shop's sales and stock, in Postgres. Describe a table before you query it.
    connection: { secret: warehouse }
    # No role has staff.salaries, so to the model it does not exist.
    tables:
      seller: ["sales.*"]
      buyer: ["sales.*", "stock.*"]
      manager: ["sales.*", "stock.*"]
    maxRows: 500
    # The example's database starts at its first query, which takes a while.
    timeout: 2m
    show: true

  order_stock:
    type: http
    description: Issues a purchase order to a product's supplier.
    effect: irreversible
    costOfMistake: The shop pays for up to 1,000 units that it does not need.
    idempotent: true
    input:
      type: object
      properties:
        sku: { type: string, pattern: "^[A-Z]{3}-[0-9]{1,6}$" }
        quantity: { type: integer, minimum: 1, maximum: 1000 }
      required: [sku, quantity]
    bind: { requestedBy: { expr: user.id } }
    method: POST
    url: "{vars.erp}/purchase-orders"
    # What the manager reads comes from the database, and not from the model.
    lookup:
      tool: warehouse
      input:
        query: >-
          select name, supplier, (unit_cost * $2::int)::text
          from stock.levels join sales.products using (sku) where sku = $1
        params: { expr: "[input.sku, input.quantity]" }
    allow: size(lookup.rows) == 1
    approval:
      by: [manager]
      summary: '"Buy %.0f x %s from %s for USD %s".format([input.quantity] + lookup.rows[0])'
    show: true

agents:
  analyst:
    description: Answers questions about sales and stock, draws charts, and orders stock.
    instructions: |
      You are the analyst of Selaria, a shop that sells riding gear.
      Answer from the warehouse, and never from memory. If a query fails, read the error and correct it.
      Publish a chart when one is asked for, and give its link.
      When stock will not last 30 days, suggest an order that covers 60. Issue it only when the user agrees.
    tools: [warehouse, publish_artifact, run_code, order_stock]

roles:
  seller: { agents: [analyst], tools: [warehouse, publish_artifact, run_code] }
  buyer: { agents: [analyst], tools: [warehouse, publish_artifact, run_code, order_stock] }
  manager: { agents: ["*"], tools: ["*"] }
