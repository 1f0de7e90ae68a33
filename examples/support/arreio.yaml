# A shop's support agent. It names no model, so it uses the operator's.

tools:
  list_orders:
    type: http
    description: Lists the customer's orders.
    effect: read
    method: GET
    url: "{vars.erp}/orders"
    headers: &erp-key
      authorization: { secret: erp, prefix: "Bearer " }
    # The server says whose orders these are. The model can neither see nor change it.
    bind: &own-orders
      customer: { expr: user.id }
    show: true

  get_order:
    type: http
    description: Looks one of the customer's orders up by its number.
    effect: read
    input:
      type: object
      properties:
        id: &order-number { type: string, pattern: "^[0-9]{1,10}$", description: The order's number. }
      required: [id]
    method: GET
    url: "{vars.erp}/orders/{id}"
    headers: *erp-key
    bind: *own-orders
    # A 200 that is not this order, such as a maintenance page, never reaches the model or the customer.
    check:
      condition: result.id == input.id
      hint: The ERP did not return this order. Tell the customer to try again later.
    show: true

  postpone_delivery:
    type: http
    description: Sets how many days later than planned an order is delivered. 0 goes back to the planned day.
    effect: reversible
    costOfMistake: An order arrives up to 14 days late.
    idempotent: true
    input:
      type: object
      properties:
        id: *order-number
        days: { type: integer, minimum: 0, maximum: 365 }
      required: [id, days]
    method: PUT
    url: "{vars.erp}/orders/{id}/delay"
    headers: *erp-key
    bind: *own-orders
    allow: input.days <= 14
    show: true

  cancel_order:
    type: http
    description: Cancels an order that has not shipped, and refunds it.
    effect: irreversible
    costOfMistake: A sale is lost and refunded, and the customer has to order again.
    input:
      type: object
      properties:
        id: *order-number
      required: [id]
    method: POST
    url: "{vars.erp}/orders/{id}/cancel"
    headers: *erp-key
    bind: *own-orders
    approval:
      by: [manager]
      timeout: 72h
      summary: '"Cancel and refund order %s of %s".format([input.id, user.id])'
    flag: cancellations
    show: true

agents:
  support:
    description: Helps a customer with their own orders.
    instructions: |
      You are the support agent of Selaria, a shop that sells riding gear.
      Look an order up before you say anything about it, and state only what the tools returned.
      If a call is denied or fails, say so: never tell the customer that something was done when it was not.
      Escalate when the customer asks for a person, or when your tools cannot help.
      Answer briefly, in the customer's language.
    tools: [list_orders, get_order, postpone_delivery, cancel_order, read_result, escalate]
    limits:
      steps: 8
      time: 2m
      byRole: { manager: { steps: 25 } }
    # Customers paste these unasked. They are masked before the message is stored or sent to a model.
    guardrails:
      input:
        - { action: redact, detect: [card, credentials] }
    # If the model's provider stays down, the customer is handed to a person.
    recovery: { lastResort: escalate }

roles:
  customer:
    agents: [support]
    tools: [list_orders, get_order, postpone_delivery, cancel_order, read_result, escalate]
  manager:
    agents: ["*"]
    tools: ["*"]
defaultRoles: [customer]

flags:
  cancellations: true
